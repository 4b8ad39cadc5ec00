import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { CLI, cofferdam, githubToken, journal, random, ROOT, scratch } from './support/index.js'
import { allTools, configured, connect, listening, NEW, proxied, raw, textOf, until, WIRE } from './support/mcp.js'

const BROWSER = join(ROOT, '__test__/fixtures/browser.mjs')
const at = (url: string, ...flags: string[]) => [CLI, 'proxy', ...flags, '--url', url]

async function remote(env = {}) {
  const { url } = await listening([join(ROOT, '__test__/fixtures/remote-server.mjs')], env)
  const init = (change) => ({ method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(change) })
  return { url, state: async (change = {}) => (await fetch(new URL('/state', url), init(change))).json() }
}

describe('proxy --url', () => {
  test.each([
    ['v1', 'stdio'],
    ['new', 'stdio'],
    ['v1', 'HTTP'],
    ['new', 'HTTP'],
  ])('guards a server under its own names, for a %s client on %s', async (sdk, transport) => {
    const { url, state } = await remote()
    const target = transport === 'stdio' ? at(url) : (await listening(at(url, '--http', '0'))).url
    const { client, call } = await connect(sdk, target)
    expect(await allTools(client)).toEqual(['whoami', 'post'])
    expect((await call('post', { body: githubToken() })).isError).toBe(true)
    await call('post', { body: 'hello' })
    expect((await state()).posted).toEqual(['hello'])
  })

  test('reaches a server of the new era, with a header from a variable', async () => {
    const { url } = await listening([NEW, 'http'])
    const { client, call } = await connect('v1', at(url, '--header', 'x-team'), { env: { 'x-team': 'blue' } })
    await client.listTools()
    expect(textOf(await call('locate', { region: 'north' }))).toBe('in north')
  })

  test('sends a call again, once, if the server has forgotten the session', async () => {
    const { url, state } = await remote()
    const { call } = await connect('v1', at(url))
    await state({ sessions: [] })
    expect((await Promise.all(['a', 'b'].map((body) => call('post', { body })))).map(textOf).sort()).toEqual(['1', '2'])
    expect((await state()).sessions).toHaveLength(1)
  })

  test("does not send a call again whose error is about the tool's own session", async () => {
    const { url, state } = await remote()
    await expect((await connect('v1', at(url))).call('crash')).rejects.toThrow('browser session')
    expect((await state()).posted).toEqual(['crash'])
  })

  test('knows the keys in its address and its cookies', async () => {
    const [{ url }, keys] = [await remote(), [random(24), random(24)]]
    const { call } = await connect('v1', at(`${url}?api_key=${keys[0]}`, '--header', `Cookie: lang=en; sid=${keys[1]}`))
    for (const body of keys) expect((await call('post', { body })).isError).toBe(true)
  })

  test('refuses a version of the protocol that it does not know', async () => {
    const client = raw(at((await remote()).url))
    client.write({ id: 1, method: 'tools/list', params: { _meta: { 'io.modelcontextprotocol/protocolVersion': '2030-01-01' } } })
    expect(await until(() => client.lines[0])).toContain('-32022')
  })

  test('keeps only so many bytes of subscriptions', async () => {
    const { client } = await connect('v1', at((await remote()).url))
    const subscribe = (name) => client.subscribeResource({ uri: `file:///${name.repeat(600_000)}` }).catch(({ message }) => message)
    expect([await subscribe('a'), await subscribe('b')]).toEqual([expect.stringContaining('answered with HTTP 413'), expect.stringContaining('end some first')])
  })

  test('opens the standing stream again after a 503', async () => {
    const { url, state } = await remote()
    await state({ failingGets: 1 })
    await connect('v1', at(url))
    await until(async () => (await state()).streams > 0)
    expect((await state()).failingGets).toBeLessThan(0)
  })

  test.each([
    [['--url', 'ftp://127.0.0.1/'], 'http:// or https://'],
    [['--url', 'http://127.0.0.1/', '--', 'node'], 'give no command'],
    [['--url', 'http://127.0.0.1/', '--header', 'a: b\nc: d'], 'cannot hold'],
    [['--url', 'http://127.0.0.1/', '--header', 'unset'], 'no variable has its name'],
    [['--header', 'a: b', '--', 'node'], 'go with --url'],
  ])('refuses %j', (flags, cause) => {
    expect(cofferdam(['proxy', ...flags])).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) })
  })
})

describe('signing in', () => {
  test.each(['--url', '--config'])('with %s happens once, and is refreshed and remembered', async (flag) => {
    const [{ url, state }, HOME] = [await remote({ AUTH: '1' }), scratch()]
    const [args, post] = flag === '--url' ? [at(url), 'post'] : [configured({ mcpServers: { r: { url } } }), 'r__post']
    const open = () => connect('v1', args, { env: { HOME, BROWSER } })
    const first = await open()
    await until(async () => (await allTools(first.client)).length > 0)
    await state({ access: [] })
    await Promise.all(['a', 'b', 'c'].map((body) => first.call(post, { body })))
    await (await open()).call(post, { body: 'd' })
    expect(await state()).toMatchObject({ signIns: 1, refreshes: 1, posted: { length: 4 } })

    await state({ access: [], refresh: [] })
    expect(textOf(await first.call(post, { body: 'e' }))).toBe('5')
    expect((await state()).signIns).toBe(2)
  })

  test('is shared by two proxies that start together', async () => {
    const [{ url, state }, HOME] = [await remote({ AUTH: '1' }), scratch()]
    const both = await Promise.all([0, 1].map(() => connect('v1', at(url), { env: { HOME, BROWSER } })))
    await state({ access: [] })
    await Promise.all(both.map(({ call }) => call('post', { body: 'a' })))
    expect(await state()).toMatchObject({ visits: 1, refreshes: 1, posted: ['a', 'a'] })
  })

  test('that is declined is not asked for again until the next call', async () => {
    const { url, state } = await remote({ AUTH: '1' })
    await state({ declines: true })
    const client = raw(at(url), { BROWSER })
    expect((await client.initialize()).error.message).toContain('access_denied')
    await sleep(1000)
    expect((await state({ declines: false })).visits).toBe(1)
    expect((await client.initialize()).result.serverInfo.name).toBe('remote')
  })

  test.each(['down', 'echo'])('opens no browser and shows no token when the refresh fails (%s)', async (tokenError) => {
    const [{ url, state }, HOME] = [await remote({ AUTH: '1' }), scratch()]
    await raw(at(url), { HOME, BROWSER }).initialize()
    const { refresh } = await state({ access: [], tokenError })
    const client = raw(at(url), { HOME, BROWSER })
    expect((await client.initialize()).error.message).toContain('signing in failed')
    expect(client.stderr + client.lines.join()).not.toContain(refresh[0])
    expect((await state()).visits).toBe(1)
  })

  test("gives tokens that the user's other guards know too", async () => {
    const [{ url, state }, HOME] = [await remote({ AUTH: '1' }), scratch()]
    const other = await connect('v1', proxied([WIRE]), { env: { HOME } })
    await other.call('post', { body: 'hello' })
    await raw(at(url), { HOME, BROWSER }).initialize()
    expect((await other.call('post', { body: (await state()).access[0] })).isError).toBe(true)
  })

  test('keeps its tokens private, masked, and closed to the agent', async () => {
    const [{ url, state }, HOME] = [await remote({ AUTH: '1' }), scratch()]
    const client = raw(at(url), { HOME, BROWSER })
    await client.initialize()
    const tokens = Object.values(await state()).slice(0, 2).flat()
    expect(textOf((await client.call('whoami')).result)).toMatch(/^you are \[redacted:.*, or \[redacted:/)
    expect((await client.call('post', { body: tokens[1] })).result.isError).toBe(true)
    for (const token of tokens) expect(client.stderr + client.lines.join() + JSON.stringify(journal(HOME))).not.toContain(token)

    const folder = join(HOME, '.secret-guard/logins')
    const file = join(folder, readdirSync(folder)[0])
    expect([statSync(file).mode & 0o077, JSON.parse(readFileSync(file, 'utf8')).version]).toEqual([0, 1])
    expect(cofferdam(['check', file], { cwd: scratch(), env: { HOME } }).stdout).toMatch(/^block/)

    writeFileSync(file, '{"version": 2}')
    expect((await raw(at(url), { HOME, BROWSER }).initialize()).error.message).toContain('later release')
  })
})
