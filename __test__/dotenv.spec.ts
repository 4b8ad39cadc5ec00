// Viewing and changing dotenv files, and files that only have a telling name.

import { execFileSync } from 'node:child_process'
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { certificate, openGuard } from './support/guard.js'
import { cofferdam, environment, journal, random, scratch } from './support/index.js'
import { connect, proxied, real, textOf } from './support/mcp.js'

const PASSWORD = random(18)
const ENV = `# The database\nDB_PORT=5433 # not the default\nDB_PASSWORD=${PASSWORD}\nDEBUG=true\n`
const contentOf = (root, name = '.env') => readFileSync(join(root, name), 'utf8')
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')

describe('the command', () => {
  test.each([
    ['UTF-8', (text) => Buffer.from(text)],
    ['a byte order mark and CRLF', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`)],
    ['UTF-16', utf16],
    ['big-endian UTF-16', (text) => utf16(text).swap16()],
  ])('views and sets a file in %s, and changes nothing else', (_, saved) => {
    const cwd = scratch({ '.env': saved(ENV) })
    const run = (...args) => cofferdam(['env', ...args], { cwd }).stdout
    expect(run('view', '.env')).toBe('DB_PORT=5433\nDB_PASSWORD=[redacted:password:18]\nDEBUG=true\n')
    expect(run('set', '.env', 'DB_PORT=5434')).toBe('changed DB_PORT, which was 5433\n')
    expect(run('set', '.env', 'GREETING=a=b $HOME')).toBe('added GREETING\n')
    expect(readFileSync(join(cwd, '.env'))).toEqual(saved(`${ENV.replace('5433', '5434')}GREETING='a=b $HOME'\n`))
    expect(readdirSync(cwd)).toEqual(['.env'])
  })

  test.skipIf(process.platform === 'win32')('rotates a key through a link, keeps the mode and the old value, and shows neither', () => {
    const cwd = scratch({ 'shared/.env': ENV })
    chmodSync(join(cwd, 'shared/.env'), 0o640)
    symlinkSync('shared/.env', join(cwd, '.env'))
    const { status, stdout } = cofferdam(['env', 'set', '.env', 'DB_PASSWORD', '--generate'], { cwd })
    const value = execFileSync('bash', ['-c', '. ./.env; printf %s "$DB_PASSWORD"'], { cwd, env: environment() })
    expect([status, `${value}`]).toEqual([0, expect.stringMatching(/^[0-9a-f]{64}$/)])
    expect(contentOf(cwd)).toBe(ENV.replace(/DB_PASSWORD.*/, `# $&\nDB_PASSWORD=${value}`))
    expect([lstatSync(join(cwd, '.env')).isSymbolicLink(), statSync(join(cwd, '.env')).mode & 0o777]).toEqual([true, 0o640])
    expect(stdout).not.toMatch(new RegExp(`${PASSWORD}|${value}`))
  })

  test.each([
    [['set', '.env', 'A=1'], 1, 'save it as UTF-8'],
    [['set', '.bashrc', 'A=1'], 1, 'no dotenv file'],
    [['set', '.env.local', 'A B=1'], 1, "a variable's name"],
    [['view', '.env.local'], 1, 'No such file'],
    [['view', '.pgpass'], 1, 'only a dotenv file'],
    [['set', '.env', 'A'], 2, 'env takes'],
    [['set', '.env', 'A=1', '--generate'], 2, 'env takes'],
  ])('%j names its cause, and changes nothing', (args, code, cause) => {
    const latin1 = Buffer.from('# Schlüssel\nA=2\n', 'latin1')
    const cwd = scratch({ '.env': latin1, '.pgpass': 'a' })
    const { status, stderr } = cofferdam(['env', ...args], { cwd })
    expect([status, stderr]).toEqual([code, expect.stringContaining(cause)])
    expect([readdirSync(cwd), readFileSync(join(cwd, '.env'))]).toEqual([['.env', '.pgpass'], latin1])
  })
})

test('in the library, sg_set runs only the very call that the user agreed to, once', async () => {
  const root = scratch({ '.env': ENV })
  const guard = openGuard({ root })
  const args = { file: '.env', key: 'DB_PORT', value: '1' }
  const refused = expect.objectContaining({ code: 'ERR_COFFERDAM_REFUSED' })
  const { id, question } = await guard.beforeCall({ tool: 'sg_set', args })
  expect(question).toMatch(/change ".*\.env": it would set DB_PORT=1\./)
  expect(() => guard.inspect('sg_set', args)).toThrow(refused)
  guard.resolve(id, true, 'once')
  expect(() => guard.inspect('sg_set', { ...args, value: '2' })).toThrow(refused)
  expect(guard.inspect('sg_set', args)).toEqual({ key: 'DB_PORT', change: 'changed', previous: '5433' })
  expect(() => guard.inspect('sg_set', args)).toThrow(refused)
  expect(JSON.stringify([guard.inspect('sg_view', { file: '.env' }), journal(root)])).not.toContain(PASSWORD)
})

test.each(['v1', 'v2', 'new'] as const)('through the proxy, a %s client is asked once for each file', async (sdk) => {
  const root = scratch({ '.env': ENV })
  const answers = ['no', 'session', 'no']
  const handlers = { 'elicitation/create': () => ({ action: 'accept', content: { allow: answers.shift() } }) }
  const server = sdk === 'new' ? join(import.meta.dirname, 'fixtures/new-server.mjs') : real('filesystem')
  const { call } = await connect(sdk, proxied([server, root], ['--inspect']), { handlers })
  const set = async (file, key, value) => (await call('sg_set', { file, key, value })).isError ?? false
  expect([await set('.env', 'DB_PORT', '1'), contentOf(root)]).toEqual([true, ENV])
  expect([await set('.env', 'DB_PORT', '2'), await set('.env', 'DEBUG', 'no'), await set('.env.local', 'A', '1')]).toEqual([false, false, true])
  const { keys } = JSON.parse(textOf(await call('sg_view', { file: '.env' })))
  expect([keys.map(({ value }) => value), answers]).toEqual([['2', '[redacted:password:18]', 'no'], []])
})

test('a refusal names what the host offers instead', async () => {
  const root = scratch({ '.env': ENV, 'site.key': 'a' })
  const refusal = async (flags, path) =>
    textOf(await (await connect('v1', proxied([real('filesystem'), root], flags))).call('read_text_file', { path }))
  expect(await refusal(['--inspect'], '.env')).toContain('sg_view')
  expect(await refusal([], '.env')).toMatch(/^(?!.*sg_).*cofferdam env view/)
  expect(await refusal(['--inspect'], 'site.key')).not.toContain('sg_')
})

test('a count of names is kept in a result, and the answer to a guess is not', async () => {
  const guard = openGuard({ root: scratch({ 'api/.env': ENV }) })
  const shown = async (command) => (await guard.afterCall({ tool: 'bash', args: { command } }, 'api/.env:1\n')).result
  expect([await shown('grep -rc DB_PORT api'), await shown('grep -rc DB_PASSWORD=Q api')]).toEqual(['api/.env:1\n', ''])
})

test("a real certificate opens; its key, a link to a secret and a file under the user's rule do not", async () => {
  const [cert, key] = Object.entries(certificate()).toSorted().map(([, file]) => readFileSync(file, 'utf8'))
  const root = scratch({ 'cert.pem': cert, 'both.pem': cert + key, 'mine.pem': cert, '.env': 'A=1' })
  symlinkSync('.env', join(root, 'example.env'))
  const guard = openGuard({ root, rules: [{ id: 'key-ext-pem', match: 'mine.pem', effect: 'block' }] })
  const names = ['cert.pem', 'both.pem', 'mine.pem', 'example.env', 'missing.pem']
  const verdicts = await Promise.all(names.map((file_path) => guard.beforeCall({ tool: 'read', args: { file_path } })))
  expect(verdicts.map(({ action }) => action)).toEqual(['allow', 'deny', 'deny', 'deny', 'deny'])
})
