import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { calling, gateway, mirrors, open, send, session } from './support/gateway.js'
import { openGuard } from './support/guard.js'
import { githubToken, scratch } from './support/index.js'
import { configured, envelope, listening, NEW, proxied, raw, recorded, textOf, until, wire, WIRE } from './support/mcp.js'

describe('a message of very many values', () => {
  const many = (count) => Array(count).fill('a')

  test('is refused on stdio, and one below the limit is not', async () => {
    const client = raw(proxied([WIRE]))
    await client.initialize()
    expect((await client.call('post', { list: many(530_000) })).error.message).toContain('more than 524288 values')
    expect(textOf((await client.call('post', { list: many(50_000), text: '[,{'.repeat(300_000) })).result)).toContain('posted')
  })

  test('is refused if they are in a string', async () => {
    const client = raw(proxied([WIRE]))
    await client.initialize()
    expect((await client.call('post', { text: '='.repeat(4_200_000) })).error.message).toContain('spaces and punctuation')
  })

  test('is refused by the gateway, which goes on', async () => {
    const { url } = await gateway()
    const headers = await session(url)
    expect((await send(url, JSON.stringify({ jsonrpc: '2.0', ...calling('post', { list: many(530_000) }) }), headers)).status).toBe(413)
    expect((await send(url, calling('post'), headers)).status).toBe(200)
  })

  test('is refused in a dotenv file', () => {
    const guard = openGuard({ root: scratch({ '.env': 'A=1\n'.repeat(200_000) }) })
    expect(() => guard.inspect('sg_keys', { file: '.env' })).toThrow(/lines/)
  })
})

test('one principal cannot fill the gateway, and another is still served', async () => {
  const tokens = { red: 'red'.repeat(6), blue: 'blue'.repeat(6) }
  const { url } = await gateway({ tokens })
  const [red, blue] = await Promise.all(Object.values(tokens).map((token) => session(url, { authorization: `Bearer ${token}` })))
  const padded = (id) => JSON.stringify({ jsonrpc: '2.0', ...calling('slow'), id }).padEnd(30 << 20)
  const responses = [1, 2, 3, 4, 5, 6, 7].map((id) => open(url, padded(id), red).catch(() => new Promise(() => {})))
  expect((await Promise.race(responses)).statusCode).toBe(429)
  expect((await send(url, calling('post'), blue)).status).toBe(200)
})

test('a reader that leaves its answers unread pauses its server', async () => {
  const RECORD = join(scratch(), 'record')
  const { url } = await gateway({}, { RECORD })
  const headers = await session(url)
  const ask = (id) => open(url, { ...calling('large', { bytes: 8e6 }), id }, headers)
  const unread = await ask(1)
  let isAnswered = false
  await sleep(200)
  const next = ask(2).then((response) => void (isAnswered = response.resume()))
  await until(() => recorded(RECORD).match(/"large"/g).length === 2)
  await sleep(1500)
  expect(isAnswered).toBe(false)
  unread.resume()
  await next
})

describe('the gateway, in the new era,', () => {
  const headers = (method) => ({ 'mcp-protocol-version': '2026-07-28', 'mcp-method': method })

  test.each(['acme/unknown', 'ping', 'logging/setLevel'])('answers %s with 404', async (method) => {
    const { url } = await gateway()
    const { status, body } = await send(url, { id: 1, method, params: { _meta: envelope() } }, headers(method))
    expect([status, JSON.parse(body).error.code]).toEqual([404, -32601])
  })

  test('refuses a request with no capabilities, or a header that differs from its argument', async () => {
    const { url } = await listening(proxied([NEW], ['--http', '0']))
    const locate = (meta, region) => send(url, calling('locate', { region: 'north' }, meta), { ...mirrors('locate'), 'mcp-param-region': region })
    expect((await locate({ 'io.modelcontextprotocol/protocolVersion': '2026-07-28' }, 'north')).status).toBe(400)
    expect([(await locate(envelope(), 'south')).status, (await locate(envelope(), 'north')).status]).toEqual([400, 200])
  })

  test('serves a client after a malformed first one', async () => {
    const { url } = await listening(proxied([NEW], ['--http', '0']))
    const list = (more) => send(url, { id: 1, method: 'tools/list', params: { _meta: { ...envelope(), ...more } } }, headers('tools/list'))
    await list({ 'io.modelcontextprotocol/clientInfo': 7 })
    expect((await list({})).body).toContain('locate')
  })
})

describe('with --config', () => {
  async function scripted(answer) {
    const folder = scratch()
    const client = raw(configured({ mcpServers: { a: wire('a', { SCRIPT: join(folder, 'script') }) } }))
    await client.initialize()
    await client.request('tools/list')
    await client.call('a__post')
    writeFileSync(join(folder, 'script'), answer)
    return client
  }

  test('an empty cursor does not end a list', async () => {
    const client = await scripted('{"jsonrpc":"2.0","id":"$id","result":{"resources":[],"nextCursor":""}}')
    expect((await client.request('resources/list')).result.nextCursor).toBeTruthy()
  })

  test('an id that comes back as a string is still the answer', async () => {
    const client = await scripted('{"jsonrpc":"2.0","id":"$text","result":{"content":[{"type":"text","text":"here"}]}}')
    expect(textOf((await client.call('a__post')).result)).toBe('here')
  })

  test('a refused call that asked for a task keeps its reason', async () => {
    const client = await scripted('')
    expect((await client.call('a__post', { body: githubToken() }, { task: {} })).error.message).toContain('cofferdam')
  })
})
