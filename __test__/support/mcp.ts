import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import * as v2 from '@modelcontextprotocol/client'
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { onTestFinished, vi } from 'vitest'
import { CLI, environment, ROOT, scratch } from './index.js'

export const NODE = process.execPath
export const WIRE = join(ROOT, '__test__/fixtures/wire-server.mjs')
export const NEW = join(ROOT, '__test__/fixtures/new-server.mjs')
export const LISTING = join(ROOT, '__test__/fixtures/listing-server.mjs')
export const CONFORMANCE = join(ROOT, '__test__/fixtures/conformance-server.mjs')
export const real = (name: string) => join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`)

/** Node's arguments for the proxy in front of a Node script. */
export const proxied = (script: string[], flags: string[] = []) => [CLI, 'proxy', ...flags, '--', NODE, ...script]
export const configFile = (config: object) =>
  join(scratch({ 'config.json': JSON.stringify(config, null, 2) }), 'config.json')
export const configured = (config: object, flags: string[] = []) => [
  CLI,
  'proxy',
  '--config',
  configFile(config),
  ...flags,
]
export const wire = (LABEL: string, env = {}) => ({ command: NODE, args: [WIRE], env: { LABEL, ...env } })
/** The proxy in front of the servers `a` and `b`, each with these variables. */
export const pair = (a = {}, b = {}) => configured({ mcpServers: { a: wire('a', a), b: wire('b', b) } })

export const until = <T>(check: () => T) => vi.waitUntil(check, { timeout: 30_000, interval: 25 })
export const textOf = (result): string => result.content[0].text
export const reversed = (text: string) => [...text].reverse().join('')
export const recorded = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : '')

export function isRunning(pid: number) {
  try {
    // A container may have nobody to reap an orphan.
    return process.kill(pid, 0) && !/\) Z /.test(recorded(`/proc/${pid}/stat`))
  } catch {
    return false
  }
}

/** A Node process that is stopped when the test ends. */
export function start(args: string[], env = {}, cwd?: string) {
  const child = spawn(NODE, args, { cwd, env: { ...environment(), ...env } })
  const started = { child, stderr: '', exited: once(child, 'close').then(([code]) => code) }
  child.stdin.on('error', () => {})
  child.stderr.on('data', (text) => (started.stderr += text))
  onTestFinished(async () => {
    child.stdout.resume()
    child.kill()
    await started.exited
  })
  return started
}

/** A process that serves HTTP, with the address that it printed. */
export async function listening(args: string[], env = {}) {
  const started = start(args, env)
  const address = () => /listening on (\S+)/.exec(started.stderr)?.[1]
  await until(() => address() || started.child.exitCode !== null)
  if (!address()) throw new Error(started.stderr)
  return Object.assign(started, { url: address()!.replace('0.0.0.0', '127.0.0.1') })
}

/** A client that speaks in lines. */
export function raw(args: string[], env = {}, cwd?: string) {
  const started = start(args, env, cwd)
  const lines: string[] = []
  const messages: any[] = []
  let count = 0
  createInterface({ input: started.child.stdout }).on(
    'line',
    (line) => lines.push(line) && messages.push(JSON.parse(line)),
  )
  const write = (line: string | object) =>
    started.child.stdin.write(`${typeof line === 'string' ? line : JSON.stringify({ jsonrpc: '2.0', ...line })}\n`)
  const answer = (id) => until(() => messages.find((message) => message.id === id && !message.method))
  const request = (method: string, params?: object) => {
    write({ id: ++count, method, params })
    return answer(count)
  }
  const call = (name: string, args = {}, more = {}) => request('tools/call', { name, arguments: args, ...more })
  const initialize = async (capabilities = {}) => {
    const greeting = await request('initialize', {
      protocolVersion: '2025-11-25',
      capabilities,
      clientInfo: { name: 'raw', version: '1' },
    })
    write({ method: 'notifications/initialized' })
    return greeting
  }
  return Object.assign(started, { lines, messages, write, answer, request, call, initialize })
}

export const envelope = (capabilities = {}) => ({
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': capabilities,
})

/** The SDK's first major version, its second in the old era, and its second in the new one. */
export type Sdk = 'v1' | 'v2' | 'new'
type Options = { env?: object; cwd?: string; token?: string; handlers?: Record<string, (params) => unknown> }

/** An SDK client, of a Node process or of a URL. It has a capability for each method in `handlers`. */
export async function connect(sdk: Sdk, target: string[] | string, { env = {}, cwd, token, handlers = {} }: Options = {}) {
  const capabilities = Object.fromEntries(Object.keys(handlers).map((method) => [method.split('/')[0], {}]))
  const info = { name: 'test', version: '1' }
  const versionNegotiation = sdk === 'new' ? { mode: { pin: '2026-07-28' } } : undefined
  const client: any =
    sdk === 'v1' ? new Client(info, { capabilities }) : new v2.Client(info, { capabilities, versionNegotiation })
  const notifications: any[] = []
  client.fallbackNotificationHandler = async (notification) => void notifications.push(notification)
  if (sdk === 'v1') client.fallbackRequestHandler = async ({ method, params }) => handlers[method](params)
  else
    for (const [method, handler] of Object.entries(handlers))
      client.setRequestHandler(method, ({ params }) => handler(params))
  const [Stdio, Http] =
    sdk === 'v1' ? [StdioClientTransport, StreamableHTTPClientTransport] : [StdioV2, v2.StreamableHTTPClientTransport]
  const transport =
    typeof target === 'string'
      ? new Http(new URL(target), { requestInit: { headers: token ? { authorization: `Bearer ${token}` } : {} } })
      : new Stdio({ command: NODE, args: target, cwd, env: { ...environment(), ...env }, stderr: 'ignore' })
  onTestFinished(() => client.close())
  await client.connect(transport)
  const call = (name: string, args = {}, options?: object) =>
    sdk === 'v1'
      ? client.callTool({ name, arguments: args }, undefined, options)
      : client.callTool({ name, arguments: args }, options)
  const heard = (method: string) =>
    until(() => notifications.find((notification) => notification.method === `notifications/${method}`))
  return { client, transport, notifications, call, heard }
}

export async function allTools(client) {
  const names: string[] = []
  let cursor
  do {
    const page = await client.listTools({ cursor })
    names.push(...page.tools.map(({ name }) => name))
    cursor = page.nextCursor
  } while (cursor)
  return names
}

export const sampled = (text: string) => ({ role: 'assistant', model: 'mock', content: { type: 'text', text } })
