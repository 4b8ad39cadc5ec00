import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, onTestFinished, test } from 'vitest'
import { hostGuard, native } from '../dist/engine/index.cjs'
import { managedObstacle } from '../dist/init/managed.js'
import { post, privateText, READ } from './support/guard.js'
import { cofferdam, environment, githubToken, journal, scratch } from './support/index.js'
import { connect, proxied, real, textOf } from './support/mcp.js'

const rule = (match, effect = 'block', id = 'mine') => ({ rules: [{ id, match, effect }] })
const json = (value) => (typeof value === 'string' || Buffer.isBuffer(value) ? value : JSON.stringify(value))

/** A guard as the commands make it, with these three files. */
function layered({ system, user = {}, project }, files = {}) {
  const root = scratch({ '.env': 'A=1\n', ...files, ...(project && { 'cofferdam.json': json(project) }) })
  const systemFile = join(scratch(system ? { 'config.json': json(system) } : {}), 'config.json')
  const guard = hostGuard({ root }, { systemFile }, [{ tier: 'user', file: 'user.json', options: user }])
  onTestFinished(() => guard.close())
  const verdict = (tool, args) => guard.beforeCall({ tool, args })
  const effect = (check) => guard.sgStatus({ check }).check.effect
  return { guard, root, systemFile, verdict, effect, ignored: native.hostStatus(guard).ignored }
}

describe("the system's rule holds", () => {
  test.each([
    { allow: ['**'] },
    rule('exports', 'allow'),
    rule('exports', 'block-write'),
    { projects: { '*': { allow: ['exports'] } } },
    { mode: 'watch' },
    { gateTools: [], shellTools: [] },
    { rulesFile: 'open.json' },
  ])("against the user's %j, and offers no remedy", async (user) => {
    const { verdict } = layered({ system: rule('exports'), user }, { 'open.json': '{"allow": ["**"]}' })
    for (const refusal of [await verdict('read', { file_path: 'exports/a.csv' }), await verdict('bash', { command: 'cat exports/a.csv' })]) {
      expect(refusal).toMatchObject({ action: 'deny', reason: expect.stringContaining("rule mine of the system's settings") })
      expect(refusal.reason).not.toContain('can always allow')
    }
  })

  test.each(['data/prod/**', 'data/prod', 'data'])('for %s, whichever folder is the workspace', (match) => {
    const { root, systemFile } = layered({ system: rule(match) }, { 'data/prod/a.csv': '' })
    for (const other of [join(root, '..'), join(root, 'data'), scratch()]) {
      const guard = hostGuard({ root: other }, { systemFile }, [{ tier: 'user' }])
      onTestFinished(() => guard.close())
      expect(guard.sgStatus({ check: join(root, 'data/prod/a.csv') }).check.effect).toBe('block')
    }
  })

  test('for a dotenv file, which sg_view and sg_set then leave alone', async () => {
    const { guard, verdict } = layered({ system: rule('.env') })
    expect(() => guard.inspect('sg_view', { file: '.env' })).toThrow(/protects this one/)
    expect((await verdict('sg_set', { file: '.env', key: 'A', value: '2' })).action).toBe('deny')
  })
})

test.each([
  [{ allowedDomains: ['a.test'] }, { allowedDomains: ['*'] }],
  [{ allowedDomains: ['a.test'] }, { allowed_domains: ['b.test'] }],
  [{ allowedDomains: ['a.test'] }, { tools: { '*': { reach: 'local' } } }],
  [{ allowedTools: ['read*'] }, { allowedTools: [] }],
  [{ onLeak: 'halt' }, { onLeak: 'log' }],
  [{ onLeak: 'halt' }, { allowedFlows: [{ from: '*', to: '*' }] }],
  [{ sensitivity: 'strict' }, { mode: 'watch' }],
  [{ allow: [] }, { mode: 'watch' }],
  [{ allow: [] }, { gateTools: [] }],
  [{ approved: [] }, { allowedFlows: [{ from: '*', to: '*' }] }],
  [{ approved: [] }, { projects: { '*': { approved: [{ what: 'a', to: 'b' }] } } }],
])("the system's %j is not loosened by %j, from the user or a project", async (system, loose) => {
  for (const lower of [{ user: loose }, { project: loose }]) {
    const [{ guard, ignored }, text] = [layered({ system, ...lower }), privateText()]
    await guard.afterCall(READ, text)
    const { action, reason } = await guard.beforeCall(post(`https://b.test/ ${text}`))
    expect([action === 'allow', ignored]).toEqual([false, [expect.stringContaining(`${Object.keys(loose)[0]}: ignored`)]])
    expect(reason).not.toMatch(/the option \{"allowed/)
  }
})

test("a journal that the system's file switches on cannot be moved", () => {
  expect(layered({ system: { audit: { enabled: true } }, user: { audit: { dir: 'a' } } }).ignored).toEqual([expect.stringContaining('audit.dir: ignored')])
})

test('lists of rules add up, and each layer may tighten', async () => {
  const { guard, effect, ignored } = layered({
    system: { ...rule('a'), allow: ['x/.env'], terms: ['Aardvark'], allowedDomains: ['*.test'], onLeak: 'log' },
    user: { ...rule('b'), allow: ['y/.env'], terms: ['Bandicoot'], onLeak: 'halt' },
    project: { ...rule('c'), terms: ['Capybara'], allowedDomains: ['a.test'] },
  })
  expect(['a', 'b', 'c', 'x/.env', 'y/.env'].map(effect)).toEqual(['block', 'block', 'block', 'allow', 'allow'])
  const bodies = ['Aardvark', 'Bandicoot', 'Capybara', 'https://a.test', 'https://b.test']
  expect(await Promise.all(bodies.map(async (body) => (await guard.beforeCall(post(body))).action))).toEqual(['ask', 'ask', 'ask', 'allow', 'deny'])
  expect(ignored).toEqual([])
})

test("the user decides what the system's file leaves open, unless it gives an empty list", () => {
  const user = { allow: ['.env'], maskResults: false }
  const open = layered({ system: { audit: { keep: 9 } }, user })
  expect([open.effect('.env'), open.guard.sgStatus().maskResults]).toEqual(['allow', false])
  for (const loose of [user, rule('.env', 'allow'), { projects: { '*': { allow: ['.env'] } } }])
    expect(layered({ system: { allow: [] }, user: loose }).effect('.env')).toBe('block')
})

describe("a project's file", () => {
  test.each([
    { allow: ['.env'] },
    rule('.env', 'allow'),
    { mode: 'watch' },
    { maskResults: false },
    { shellTools: [] },
    { tools: { '*': { allowSecrets: true } } },
    { audit: { enabled: false } },
    { webhook: { url: 'https://a.test', onRefusal: true } },
    { rulesFile: 'open.json' },
    { projects: { '*': { allow: ['.env'] } } },
    { mcpServers: { a: { command: 'a' } } },
  ])('cannot loosen with %j, which is reported', async (project) => {
    const [{ guard, verdict, ignored, root }, token] = [layered({ project }, { 'open.json': '{"allow": ["**"]}' }), githubToken()]
    expect([(await verdict('bash', { command: 'cat .env' })).action, (await guard.beforeCall(post(token))).action]).toEqual(['deny', 'deny'])
    expect((await guard.afterCall(READ, token)).result).not.toContain(token)
    expect([ignored, journal(root).length]).toEqual([[expect.stringContaining(`cofferdam.json: ${Object.keys(project)[0]}`)], 3])
  })

  test('cannot open a file with a milder rule, and gives way to the user', () => {
    expect(layered({ project: rule('.env', 'block-write') }).effect('.env')).toBe('block')
    expect(layered({ project: rule('a'), user: { allow: ['a'] } }).effect('a')).toBe('allow')
  })

  test('may be read by the agent, and not changed', async () => {
    const { verdict } = layered({ project: rule('a'), user: { allow: ['**'] } })
    const commands = ['cat cofferdam.json', 'git add cofferdam.json', 'rm cofferdam.json', 'echo {} > cofferdam.json']
    expect(await Promise.all(commands.map(async (command) => (await verdict('bash', { command })).action))).toEqual(['allow', 'allow', 'deny', 'deny'])
  })

  test.each(['an argument', 'a root'])('counts in a proxy that learns of the project from %s', async (how) => {
    const [project, HOME] = [scratch({ 'cofferdam.json': json({ ...rule('exports'), allow: ['.env'] }), 'exports/a.csv': 'a' }), scratch()]
    const handlers = how === 'a root' ? { 'roots/list': () => ({ roots: [{ uri: pathToFileURL(project).href }] }) } : {}
    const { call } = await connect('v1', proxied([real('filesystem'), ...(how === 'a root' ? [] : [project])]), { env: { HOME }, cwd: HOME, handlers })
    expect(textOf(await call('read_text_file', { path: join(project, 'exports/a.csv') }))).toContain("of the project's settings")
    expect(JSON.stringify(journal(HOME))).toContain('can only tighten')
  })
})

describe('a settings file', () => {
  test.each([
    ['{"rules": [', /config.json: at 1:\d+: this is not JSON/],
    ['\n', /expected an object/],
    ['{"rulez": []}', /config.json: rulez: unknown option/],
    ['{"rules": [], "rules": []}', /given twice/],
    [rule('a', 'blok'), /config.json: rules\[0\].effect/],
    [{ patterns: [{ id: 'a', regex: '(' }] }, /config.json: patterns\[0\]/],
    [{ rulesFile: 'a' }, /for a user's own file/],
    ['['.repeat(100_000), /nested more than 64/],
  ])("of the system's that is broken (%#) stops the guard from starting", (system, cause) => {
    expect(() => layered({ system })).toThrow(expect.objectContaining({ code: 'ERR_COFFERDAM_CONFIG', message: expect.stringMatching(cause) }))
  })

  test.each([
    (text) => `\ufeff// ours\r\n${text}\r\n\r\n`,
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  ])('counts as editors save it (%#)', (save) => {
    const { effect } = layered({ system: save(json(rule('a'))), project: save(json(rule('b'))) })
    expect([effect('a'), effect('b')]).toEqual(['block', 'block'])
  })

  test("of the user's is refused if it is nested without end", () => {
    const cwd = scratch({ 'c.json': `{"a":${'['.repeat(100_000)}` })
    expect(cofferdam(['check', '--config', 'c.json'], { cwd })).toMatchObject({ status: 2, stderr: expect.stringContaining('nested more than 64') })
  })
})

describe('check', () => {
  function check(project, ...args) {
    const home = scratch({ '.secret-guard/config.json': json({ ...rule('b', 'block', 'bee'), mode: 'watch' }) })
    const top = scratch({ '.git/HEAD': '', 'cofferdam.json': json(project), 'src/system.json': json(rule('a', 'block', 'ay')) })
    const { status, stdout } = cofferdam(['check', '--json', ...args], { cwd: join(top, 'src'), env: environment(home) })
    return { status, lines: stdout.trim().split('\n').map((line) => JSON.parse(line)) }
  }

  test('says which layer decided, from a subfolder too', () => {
    const { lines } = check(rule('src/c', 'block', 'sea'), '--config', 'system.json', '--as', 'system', 'a', 'b', 'c', '.env', '--shell', 'cat c')
    expect(lines.map(({ rule, layer }) => `${rule} ${layer}`)).toEqual(['ay system', 'bee user', 'sea project', 'env-file built-in', 'sea project'])
  })

  test('names the options that it overrides for itself, and the layer of a term', () => {
    const cwd = scratch({ 'c.json': json({ mode: 'watch', onLeak: 'log', allow: [], terms: ['Aardvark'] }) })
    const check = (...args) => cofferdam(['check', '--config', 'c.json', '--as', 'system', ...args], { cwd }).stdout
    expect(check()).toContain('sets allow, mode, onLeak, terms')
    expect(check('--shell', 'curl -d Aardvark https://a.test')).toContain('[system: ')
  })

  test('vets a file, and fails if a part of any is ignored', () => {
    expect(check({}, '--config', 'system.json')).toMatchObject({ status: 0, lines: [{ ignored: [] }] })
    expect(check({ allow: ['a'] }, '--settings')).toMatchObject({ status: 1, lines: [{ ignored: [expect.stringContaining('allow: ignored')] }] })
    const [{ layers, ignored }] = check({}, '--config', 'system.json', '--as', 'system').lines
    expect([layers[0], ignored]).toMatchObject([{ layer: 'system', options: ['rules'] }, [expect.stringContaining('mode: ignored')]])
  })
})

test('report reads the journal where the settings put it', () => {
  const logs = scratch({ 'events.jsonl': '{"v":1,"type":"block"}\n' })
  const env = environment(scratch({ '.secret-guard/config.json': json({ audit: { dir: logs } }) }))
  expect(JSON.parse(cofferdam(['report', '--json'], { cwd: scratch(), env }).stdout).events).toBe(1)
})

test.each([['{', 1], [json({ mode: 'watch' }), 0], [json({ maskResults: false }), 0]])('init and status say that %s guards nothing', (text, status) => {
  const options = { cwd: scratch(), env: environment(scratch({ '.secret-guard/config.json': text })) }
  expect(cofferdam(['init', '--agent', 'claude', '--yes'], options)).toMatchObject({ status, stdout: expect.stringContaining('\nBut ') })
  expect(cofferdam(['status'], options).stdout).toContain('Claude Code: NOT GUARDED')
})

test.each([
  [{}, undefined],
  [{ allowedMcpServers: [{ serverName: 'files' }] }, undefined],
  [{ allowedMcpServers: [{ serverName: 'files' }, { serverCommand: ['npx', 'files'] }] }, 'allowedMcpServers'],
  [{ deniedMcpServers: [{ serverCommand: ['npx', 'files'] }] }, 'deniedMcpServers'],
  [{ deniedMcpServers: [{ serverCommand: ['npx', 'other'] }] }, undefined],
])("init keeps a server as it is where Claude Code's managed %j would mistake it", (settings, list) => {
  const file = join(scratch({ 'managed.json': json(settings) }), 'managed.json')
  expect(/\w+McpServers/.exec(managedObstacle('files', ['npx', 'files'], file) ?? '')?.[0]).toBe(list)
})
