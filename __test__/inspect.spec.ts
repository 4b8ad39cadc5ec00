import { createHmac } from 'node:crypto'
import { copyFileSync, readFileSync, renameSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Guard, sgFingerprint, sgKeys, sgProbe, sgScan } from 'cofferdam'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { openGuard, startGuard } from './support/guard.js'
import { githubToken, journal, random, scratch } from './support/index.js'

const fileWith = (content) => join(scratch({ '.env': content }), '.env')
const REFUSED = expect.objectContaining({ code: 'ERR_COFFERDAM_REFUSED' })

describe('the functions', () => {
  it('give names, lines, shapes and lengths', () => {
    const values = {
      empty: '',
      bool: 'True',
      numeric: '-3.5',
      jwt: 'eyJh.eyJi.c',
      url: 'redis://h:1',
      hex: 'c0ffee42',
      base64: btoa('sixteen bytes ok'),
      opaque: 'é😀!',
    }
    const file = fileWith(
      Object.entries(values)
        .map(([key, value]) => `${key}=${value}\n`)
        .join(''),
    )
    expect(sgScan({ file }).keys).toEqual(
      Object.entries(values).map(([key, { length }]) => ({ key, shape: key, length })),
    )
    expect(sgKeys({ file }).keys.slice(0, 2)).toEqual([
      { key: 'empty', line: 1, empty: true, shape: 'empty' },
      { key: 'bool', line: 2, empty: false, shape: 'bool' },
    ])
  })

  const TEXT = 'A=1\n# é\nB="two\nlines"\n'
  it.each([
    ['a BOM', `\ufeff${TEXT}`],
    ['CRLF', TEXT.replaceAll('\n', '\r\n')],
    ['UTF-16LE', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
    ['UTF-16BE', Buffer.from(`\ufeff${TEXT}`, 'utf16le').swap16()],
    ['Latin-1', Buffer.from(TEXT, 'latin1')],
  ])('read a file with %s like a clean one', (_, content) => {
    for (const tool of [sgKeys, sgScan])
      expect(tool({ file: fileWith(content) })).toEqual(tool({ file: fileWith(TEXT) }))
  })

  it('name the cause when they cannot read a file', () => {
    expect(() => sgKeys({ file: fileWith(Buffer.from(TEXT, 'utf16le')) })).toThrow(/UTF-16 without a byte order mark/)
    expect(() => sgKeys({ file: scratch() })).toThrow(/not a regular file/)
    expect(() => sgKeys({ file: join(scratch(), 'none') })).toThrow(/No such file/)
    expect(() => sgKeys({ file: fileWith('#'.repeat(17 << 20)) })).toThrow(/larger than 16 MiB/)
  })

  it('show nothing of a file that is no dotenv', () => {
    const [secret, token] = [random(43), githubToken()]
    for (const content of [
      secret,
      `${secret}=`,
      `${token}=x`,
      `https://me:${secret}@host`,
      `{"key": "${secret}"}`,
      `A="x\n${secret}=\n`,
      `${secret}: x`,
    ]) {
      const file = fileWith(content)
      expect(JSON.stringify([sgKeys({ file }), sgScan({ file })])).not.toMatch(
        new RegExp(`${secret.slice(5, 11)}|${token.slice(9, 15)}`),
      )
    }
  })

  it('answer each question, in bounded time', () => {
    const file = fileWith(`A=${'a'.repeat(5000)}-end\nE=`)
    const ask = (key, op, value) => sgProbe({ file, key, op, value }).result
    expect([ask('A', 'is-set'), ask('Z', 'is-set'), ask('E', 'is-empty'), ask('A', 'is-empty')]).toEqual([
      true,
      false,
      true,
      false,
    ])
    expect([
      ask('A', 'starts-with', 'aa'),
      ask('A', 'ends-with', 'end'),
      ask('A', 'contains', 'a-e'),
      ask('A', 'equals', 'a'),
    ]).toEqual([true, true, true, false])
    expect([ask('A', 'matches', '^(a+)+$'), ask('A', 'matches', '^\\w{100,}-end$')]).toEqual([false, true])
    expect(() => ask('A', 'matches', '((a{999}){999}){999}')).toThrow(/too large/)
    expect(() => ask('A', 'equals')).toThrow(/value is needed/)
    expect(() => ask('A', 'print')).toThrow(/^op: expected one of/)
  })

  it('fingerprint under the variable, else under a private file', () => {
    const root = scratch({ '.env': 'A=value' })
    const hmac = (key) => ({ fingerprint: createHmac('sha256', key).update('value').digest('hex').slice(0, 16) })
    const fromFile = sgFingerprint({ file: '.env', key: 'A' }, { root })
    const keyFile = join(root, '.secret-guard/seal.key')
    expect(fromFile).toEqual(hmac(readFileSync(keyFile, 'utf8').trim()))
    expect(openGuard({ root }).inspect('sg_fingerprint', { file: '.env', key: 'A' })).toEqual(fromFile)
    expect([statSync(keyFile).mode & 0o777, readFileSync(join(root, '.secret-guard/.gitignore'), 'utf8')]).toEqual([
      0o600,
      '*\n',
    ])
    vi.stubEnv('TEST_SEAL', 'from the variable')
    onTestFinished(() => vi.unstubAllEnvs())
    expect(sgFingerprint({ file: '.env', key: 'A' }, { root, sealKey: { env: 'TEST_SEAL' } })).toEqual(
      hmac('from the variable'),
    )
  })
})

describe("an agent's budget", () => {
  const probe = (guard, file, key = 'A', op = 'contains') => guard.inspect('sg_probe', { file, key, op, value: 'x' })

  it('is counted for the value, across processes, restarts and copies', async () => {
    const root = scratch({ '.env': `A=${random()}\nB=${random()}` })
    const body = `let answers = 0
      for (let n = 0; n < 10; n++) try { guard.inspect('sg_probe', { file: '.env', key: 'A', op: 'contains', value: 'x' }); answers++ } catch {}
      console.log(answers)`
    const runs = await Promise.all([0, 1, 2].map(() => startGuard({ root }, body).ended))
    expect(runs.reduce((sum, { stdout }) => sum + Number(stdout), 0)).toBe(16)
    copyFileSync(join(root, '.env'), join(root, 'copy.txt'))
    const guard = openGuard({ root })
    expect(() => probe(guard, 'copy.txt')).toThrow(REFUSED)
    expect(probe(guard, '.env', 'A', 'is-set')).toEqual({ result: true })
    expect(probe(guard, '.env', 'B')).toEqual({ result: true })
  })

  it.each(['sg_fingerprint', 'sg_probe'])('ends guessing by %s, with the same refusal for the right guess', (tool) => {
    const root = scratch({
      '.env': `PIN=4990\n${Array.from({ length: 40 }, (_, n) => `K${n}=${random()}`).join('\n')}`,
    })
    const guard = openGuard({ root })
    const ask = (file, key) =>
      guard.inspect(tool, { file, key, ...(tool === 'sg_probe' && { op: 'equals', value: '' }) })
    ask('.env', 'PIN')
    writeFileSync(join(root, 'guess.env'), Array.from({ length: 50 }, (_, n) => `G${n}=${4950 + n}`).join('\n'))
    for (let n = 0; n < 16; n++) ask('guess.env', `G${n}`)
    for (let n = 16; n < 50; n++) expect(() => ask('guess.env', `G${n}`)).toThrow(/probe-budget/)
    for (let n = 0; n < 40; n++) ask('.env', `K${n}`)
  })

  it('is not reset by damage', () => {
    const root = scratch({ '.env': 'A=1', '.secret-guard/questions.json': '{"vers' })
    expect(() => probe(openGuard({ root }), '.env')).toThrow(/damaged/)
  })
})

describe("the guard's own files", () => {
  it('are out of reach wherever they are, whatever is allowed', async () => {
    const key = random(40)
    const root = scratch({ 'keys/seal': key, 'conf/rules.json': '{}', 'logs/app.log': '' })
    symlinkSync('keys/seal', join(root, 'link'))
    const guard = openGuard({
      root,
      allow: ['*'],
      sealKey: { path: 'keys/seal' },
      audit: { dir: 'logs' },
      rulesFile: 'conf/rules.json',
      store: { type: 'sqlite', path: 'seen.db' },
    })
    for (const path of [
      'keys/seal',
      'link',
      'conf/rules.json',
      'logs/events.jsonl',
      'logs/events.3.jsonl',
      'seen.db-wal',
      '.secret-guard/x',
    ]) {
      for (const tool of ['read', 'write'])
        expect((await guard.beforeCall({ tool, args: { file_path: path } })).rule, path).toBe('guard-vault')
      expect(() => guard.inspect('sg_keys', { file: path })).toThrow(REFUSED)
    }
    expect((await guard.beforeCall({ tool: 'read', args: { file_path: 'logs/app.log' } })).action).toBe('allow')
    expect(
      (await guard.beforeCall({ server: 'fs', tool: 'move_file', args: { source: 'keys', destination: 'open' } }))
        .action,
    ).toBe('deny')
    expect(guard.scrub(key).text).not.toContain(key)
  })
})

describe('the rules file', () => {
  const rules = (match, effect = 'block') => JSON.stringify({ rules: [{ id: 'mine', match, effect }] })

  it('is reloaded when an editor replaces it, and a bad one changes nothing', async () => {
    const root = scratch({ 'rules.json': `\ufeff${rules('a.txt')}\r\n` })
    const guard = openGuard({ root, rulesFile: 'rules.json' })
    const effects = () => ['a.txt', 'b.txt'].map((check) => guard.sgStatus({ check }).check.effect).join()
    expect(effects()).toBe('block,allow')
    writeFileSync(join(root, 'draft'), rules('b.txt'))
    renameSync(join(root, 'draft'), join(root, 'rules.json'))
    await vi.waitUntil(() => journal(root).length > 0, { timeout: 20_000 })
    expect(effects()).toBe('allow,block')
    for (const [content, error] of [
      ['{\n"rules": [,', /rules.json:2:11: this is not JSON/],
      [rules('c', 'blok'), /rules\[0\]\.effect \(rule "mine"\)/],
      ['{"rule": []}', /rule: unknown option/],
    ]) {
      writeFileSync(join(root, 'rules.json'), content)
      expect(guard.sgReload()).toMatchObject({ ok: false, error: expect.stringMatching(error) })
      expect(effects()).toBe('allow,block')
    }
    expect(
      journal(root)
        .map(({ type }) => type)
        .slice(0, 2),
    ).toEqual(['reload', 'error'])
    expect(() => new Guard({ root, rulesFile: 'rules.json' })).toThrow(/rulesFile/)
  })

  it('is watched without keeping the process alive', async () => {
    expect((await startGuard({ root: scratch(), rulesFile: 'rules.json' }, '').ended).status).toBe(0)
  })
})
