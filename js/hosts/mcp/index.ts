// `cofferdam/mcp`: guards a Node MCP server from inside its own process.

import { randomUUID } from 'node:crypto'
import type { Guard, GuardOptions } from '../../../index.js'
import { driverOf, hostGuard, native } from '../../engine/index.cjs'
import { COFFERDAM } from './dialect.js'
import { Screen } from './guard/screen.js'
import { isAnswer, type Message, parse } from './wire/message.js'

/** What the transports of both major versions of the MCP SDK have in common. */
export interface McpTransport {
  start(): Promise<void>
  send(message: never, options?: never): Promise<void>
  close(): Promise<void>
  onmessage?(message: never, extra?: never): void
  onclose?(): void
  onerror?(error: Error): void
}

export interface GuardTransportOptions extends GuardOptions {
  /** The server's name in `tools`, `allowedTools` and refusals. Default: "server". */
  server?: string
  /** A guard to share between transports, in place of the other options. Closing it is left to the caller. */
  guard?: Guard
}

interface Loose {
  start(): Promise<void>
  send(message: unknown, options?: unknown): Promise<void>
  onmessage?(message: unknown, extra?: unknown): void
  onclose?(): void
  onerror?(error: unknown): void
}

/** What goes with a message from the server. */
interface Sending {
  options: unknown
  sent?: Promise<void>
}

/**
 * `transport` with the guard in it: `server.connect(guardTransport(transport))`. Requests are judged before the server
 * sees them, and whatever it sends is masked and remembered.
 */
export function guardTransport<T extends McpTransport>(transport: T, options: GuardTransportOptions = {}): T {
  const { server = 'server', guard: shared, ...guardOptions } = options
  const [ignored] = shared ? Object.keys(guardOptions) : []
  const code = 'ERR_COFFERDAM_CONFIG'
  if (ignored) throw Object.assign(new Error(`${ignored}: give this to the shared guard instead`), { code })
  const guard = shared ?? hostGuard(guardOptions, {}, [{ options: { restore: true } }])
  const session = randomUUID()
  const inner = transport as Loose
  const report = (error: unknown): void => inner.onerror?.(error)

  const toClient = ({ body, related, context }: Message): void => {
    const sending = context as Sending | undefined
    if (sending) sending.sent = inner.send(body, sending.options)
    else inner.send(body, { relatedRequestId: related && JSON.parse(related) }).catch(report)
  }
  const toServer = (message: Message): void =>
    outer.onmessage?.(message.body, isAnswer(message) ? undefined : message.context)
  const screen = new Screen(
    { guard, about: { server, session }, dialect: COFFERDAM },
    () => ({ send: toServer, close: async () => {} }),
    { deliver: toClient, ended: () => {} },
  )

  const outer: Loose = {
    onmessage: inner.onmessage,
    onclose: inner.onclose,
    start: () => driverOf(guard).ready().then(() => inner.start()),
    async send(message, options) {
      const sending: Sending = { options }
      await screen.receive(messageFrom(message, sending))
      await sending.sent
    },
  }
  inner.onmessage = (message, extra) => screen.send(messageFrom(message, extra))
  inner.onclose = () => {
    outer.onclose?.()
    screen.close().then(() => (shared ? void native.tell(guard, { endSession: session }) : guard.close())).catch(report)
  }
  // Everything else, such as `sessionId` and `handleRequest`, is the transport's own.
  return new Proxy(transport, {
    get(target, key) {
      if (Object.hasOwn(outer, key)) return Reflect.get(outer, key)
      const value: unknown = Reflect.get(target, key)
      return typeof value === 'function' ? value.bind(target) : value
    },
    set: (target, key, value) => Reflect.set(Object.hasOwn(outer, key) ? outer : target, key, value),
  })
}

function messageFrom(body: unknown, context: unknown): Message {
  const message = parse(Buffer.from(JSON.stringify(body)))
  if (!message || Array.isArray(message)) throw new Error('cofferdam dropped something that is not a JSON-RPC message')
  return { ...message, context }
}
