// `/mcp` for the holder of one token: a guard and sessions that no other principal can reach.

import type { IncomingMessage, ServerResponse } from 'node:http'
import type { HttpSettings } from '../config/http.js'
import type { Host } from '../host.js'
import { MAX_STANDING_BYTES } from '../servers/standing.js'
import { mediaType, readBody } from '../wire/body.js'
import { type Budget, NO_ROOM } from '../wire/budget.js'
import { SESSION_HEADER, VERSION_HEADER } from '../wire/headers.js'
import { take } from '../wire/link.js'
import { flattened, isRequest, type Message, METHOD_NOT_FOUND, parse, PARSE_ERROR, textAt } from '../wire/message.js'
import { capabilitiesOf, isGreeting, NEW_VERSION, OLD_VERSIONS, REMOVED, versionOf } from '../wire/protocol.js'
import { checkMirrors, checkParams } from './mirrors.js'
import { Rejection } from './reply.js'
import { Session } from './session.js'

const MAX_BODY_BYTES = 32 << 20

export class Principal {
  /** Counts by HTTP status. */
  readonly responses = new Map<number, number>()
  /** Old-protocol sessions by id. New-protocol ones by their clients' capabilities, which an old server hears only once. */
  readonly sessions = new Map<string, Session>()
  /** No new calls are taken. An open one may still need the client's answer. */
  isStopping = false
  readonly #closing = new Set<Promise<void>>()

  constructor(
    readonly name: string,
    readonly host: Host,
    private readonly settings: HttpSettings,
  ) {}

  async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const count = (status: number): unknown => this.responses.set(status, (this.responses.get(status) ?? 0) + 1)
    response.on('close', () => count(response.statusCode))
    if (request.method === 'POST') return this.#post(request, response, await messagesIn(request, response, this.host.budget))
    if (!request.headers[SESSION_HEADER] || (request.method !== 'GET' && request.method !== 'DELETE')) {
      const headers = { allow: 'GET, POST, DELETE' }
      throw new Rejection(405, 'POST a JSON-RPC message here; GET and DELETE need a session', { headers })
    }
    const session = this.#sessionOf(request)
    if (request.method === 'GET') return session.listen(response)
    this.#end(session.id, 'the client ended the session')
    response.writeHead(200).end()
  }

  sweep(): void {
    for (const [key, session] of this.sessions) {
      if (session.idleMs > this.settings.idleSeconds * 1000) this.#end(key, 'the session was idle')
      else session.keepAlive()
    }
  }

  async endSessions(): Promise<void> {
    for (const key of this.sessions.keys()) this.#end(key, 'cofferdam is stopping')
    await Promise.all(this.#closing)
  }

  async #post(request: IncomingMessage, response: ServerResponse, messages: Message[]): Promise<void> {
    const [first] = messages as [Message]
    if (this.isStopping && messages.some(isRequest))
      throw new Rejection(503, 'the gateway is stopping', { headers: { 'retry-after': '1' } })
    // A session keeps its greeting to set a restarted server up with.
    const isTooLarge = (message: Message): boolean => isGreeting(message) && message.raw.length > MAX_STANDING_BYTES
    if (messages.some(isTooLarge)) throw new Rejection(413, `a greeting may not have more than ${MAX_STANDING_BYTES >> 20} MiB`)
    if (request.headers[VERSION_HEADER] === NEW_VERSION || messages.some(versionOf)) {
      if (messages.length > 1) throw new Rejection(400, `${NEW_VERSION} has no batches`)
      // With no session, there is nothing that a notification or an answer could be about.
      if (!isRequest(first)) return void response.writeHead(202).end()
      checkMirrors(request, first)
      const { method, params } = first.body
      if (REMOVED.has(method)) throw new Rejection(404, `${NEW_VERSION} has no ${method}`, { code: METHOD_NOT_FOUND, id: first.id })
      const key = `shared ${JSON.stringify(capabilitiesOf(first))}`
      const session = this.sessions.get(key) ?? this.#begin(key)
      if (method === 'tools/call') checkParams(request, first, await session.schemas.of(textAt(params, 'name') ?? '', first))
      return response.destroyed ? undefined : session.post(messages, response)
    }
    if (first.body.method !== 'initialize' || !isRequest(first))
      return this.#sessionOf(request).post(messages, response)
    const session = this.#begin()
    session.post(messages, response.setHeader(SESSION_HEADER, session.id))
  }

  #begin(sharedKey?: string): Session {
    const { maxSessions } = this.settings
    if (this.sessions.size >= maxSessions) {
      const headers = { 'retry-after': '30' }
      throw new Rejection(429, `${maxSessions} sessions are open; end one or raise http.maxSessions`, { headers })
    }
    const session = new Session(this.host, sharedKey !== undefined)
    this.sessions.set(sharedKey ?? session.id, session)
    return session
  }

  #sessionOf({ headers: { [SESSION_HEADER]: id, [VERSION_HEADER]: version } }: IncomingMessage): Session {
    if (typeof id !== 'string')
      throw new Rejection(400, 'the Mcp-Session-Id header is missing; send "initialize" first')
    if (version !== undefined && !OLD_VERSIONS.includes(String(version))) {
      throw new Rejection(400, `in a session, MCP-Protocol-Version is one of ${OLD_VERSIONS.join(', ')}`)
    }
    const session = this.sessions.get(id)
    if (session?.id !== id) throw new Rejection(404, 'there is no such session; send "initialize" to start one')
    return session
  }

  #end(key: string, why: string): void {
    const closing = take(this.sessions, key)?.close(why)
    if (closing) this.#closing.add(closing)
    void closing?.then(() => this.#closing.delete(closing))
  }
}

/** The request's bytes count against the budget until it has been answered, since the guard keeps them that long. */
async function messagesIn(request: IncomingMessage, response: ServerResponse, budget: Budget): Promise<Message[]> {
  if (mediaType(request) !== 'application/json') throw new Rejection(415, 'Content-Type must be application/json')
  const lease = budget.lease()
  response.on('close', () => lease.release())
  const body = await readBody(request, MAX_BODY_BYTES, lease)
  if (body === NO_ROOM) throw new Rejection(429, 'too many large messages are under way', { headers: { 'retry-after': '1' } })
  if (typeof body === 'string') throw new Rejection(413, body.replace('cofferdam dropped a message of', 'a request may not have'))
  const parsed = parse(body)
  if (!parsed) throw new Rejection(400, 'the body is not JSON-RPC', { code: PARSE_ERROR })
  return [parsed].flat().map((message) => ({ ...message, raw: flattened(message.raw) }))
}
