// A set of servers, and the HTTP responses that wait on them.
//
// An old-protocol client has one to itself, since its servers hold its subscriptions and ask it questions. New-protocol
// requests have no session, so those of one principal share one, under ids that the gateway gives them.

import { randomUUID } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import { native } from '../../../engine/index.cjs'
import { connectTo, type Host } from '../host.js'
import { type Link, take } from '../wire/link.js'
import {
  at, errorFor, idAt, INTERNAL_ERROR, isAnswer, isRequest, type Message, METHOD_NOT_FOUND, type Request, withId, withJson,
} from '../wire/message.js'
import {
  cancellation, cancelledId, changedList, HEADER_MISMATCH, LISTEN, MISSING_CAPABILITY, PROGRESS, PROGRESS_TOKEN, REQUEST_TOKEN,
  RESOURCE_UPDATED, SUBSCRIPTION, UNSUPPORTED_VERSION,
} from '../wire/protocol.js'
import { Backpressure } from '../wire/backpressure.js'
import type { Lease } from '../wire/budget.js'
import { Rejection, Reply } from './reply.js'
import { Schemas } from './schemas.js'

const MAX_OPEN_REQUESTS = 4096
/** How much a shared session holds for a slow reader before it cuts that reader off. Waiting would stall the others. */
const MAX_BACKLOG_BYTES = 32 << 20
/** How many messages are kept for a client that has no stream open. */
const MAX_UNSENT = 64
/** The errors that have an HTTP status of their own in the new protocol. */
const STATUSES = new Map<unknown, number>([[MISSING_CAPABILITY, 400], [UNSUPPORTED_VERSION, 400], [HEADER_MISMATCH, 400], [METHOD_NOT_FOUND, 404]])

interface Call {
  reply: Reply
  /** The client's own id and progress token. */
  id: string
  token?: string
  method: string
  /** Counts the request against the budget, if its client has gone and its server has yet to answer. */
  lease?: Lease
}

export class Session {
  readonly id = randomUUID()
  readonly schemas = new Schemas((request) => this.#servers.send(request))
  readonly #calls = new Map<string, Call>()
  readonly #backpressure = new Backpressure()
  readonly #servers: Link
  #standing?: Reply
  #unsent: Message[] = []
  #count = 0
  #usedAt = performance.now()

  constructor(
    private readonly host: Host,
    private readonly isShared: boolean,
  ) {
    const connect = connectTo(host, this.#backpressure, { session: this.id, isShared })
    this.#servers = connect({ deliver: (message) => this.#deliver(message), ended: () => {} })
  }

  get openCalls(): number {
    return [...this.#calls.values()].filter(({ method }) => method !== LISTEN).length
  }

  /** For how long nobody has been connected. */
  get idleMs(): number {
    return this.#replies().length > 0 ? 0 : performance.now() - this.#usedAt
  }

  post(messages: Message[], response: ServerResponse): void {
    this.#usedAt = performance.now()
    const ids = messages.filter(isRequest).map(({ id }) => id)
    if (ids.length > 0 && this.#calls.size + ids.length > MAX_OPEN_REQUESTS) {
      throw new Rejection(429, `a session may have ${MAX_OPEN_REQUESTS} requests open; wait for answers or cancel some`)
    }
    if (!this.isShared && (new Set(ids).size < ids.length || ids.some((id) => this.#calls.has(id)))) {
      throw new Rejection(400, 'a request with this id is still open')
    }
    if (ids.length === 0) response.writeHead(202).end()
    const reply = new Reply(response, ids.length)
    // Whatever form the answers to a batch take, a stream can carry them.
    if (messages.length > 1) reply.keepAlive()
    for (const message of messages) {
      if (!isRequest(message)) this.#finish(cancelledId(message))?.reply.answer()
      this.#servers.send(isRequest(message) ? this.#admit(message, reply) : message)
    }
  }

  /** Takes the stream on which the client hears what belongs to no request. */
  listen(response: ServerResponse): void {
    this.#standing?.response.end()
    this.#standing = new Reply(response, Infinity)
    this.#standing.keepAlive()
    for (const message of this.#unsent.splice(0)) this.#deliver(message)
  }

  keepAlive(): void {
    for (const reply of this.#replies()) {
      reply.keepAlive()
      this.#usedAt = performance.now()
    }
  }

  async close(why: string): Promise<void> {
    for (const { reply, id } of this.#calls.values()) reply.answer(errorFor(id, INTERNAL_ERROR, why).raw)
    for (const id of Array.from(this.#calls.keys())) this.#finish(id)
    this.#standing?.response.end()
    await this.#servers.close()
    native.tell(this.host.guard, { endSession: this.id })
  }

  #admit(request: Request, reply: Reply): Message {
    const call: Call = { reply, id: request.id, token: idAt(request, REQUEST_TOKEN), method: request.body.method }
    const id = this.isShared ? String(++this.#count) : request.id
    this.#calls.set(id, call)
    if (!this.isShared) {
      const { length } = request.raw
      reply.response.on('close', () => {
        if (this.#calls.get(id) === call) call.lease = this.host.budget.lease().hold(length)
      })
      return request
    }
    // In the new protocol, closing the connection is the cancellation.
    reply.response.on('close', () => {
      if (this.#calls.delete(id)) this.#servers.send(cancellation(id))
    })
    return withJson(withId(request, id), REQUEST_TOKEN, call.token && id)
  }

  #finish(id: string | undefined): Call | undefined {
    const call = take(this.#calls, id)
    call?.lease?.release()
    return call
  }

  #deliver(message: Message): void {
    const call = isAnswer(message) ? this.#finish(message.id) : this.#callOf(message)
    if (this.isShared && this.schemas.overhear(message, isAnswer(message) ? call?.method : undefined)) return
    if (isAnswer(message)) {
      // Nobody comes back to a session that failed to start, so the next sweep may have it.
      this.#usedAt = call?.method === 'initialize' && message.body.error ? -Infinity : performance.now()
      if (!call) return
      const status = (this.isShared && STATUSES.get(at(message.body.error, 'code'))) || 200
      call.reply.answer(this.#restored(message, call).raw, status)
      return this.#awaitReader(call.reply)
    }
    const reply = call?.reply.isOpen ? call.reply : this.#standing
    if (!reply?.isOpen) {
      if (!this.isShared) this.#unsent = [...this.#unsent.slice(1 - MAX_UNSENT), message]
    } else if (this.isShared && reply.response.writableLength > MAX_BACKLOG_BYTES) {
      reply.response.destroy()
    } else {
      reply.event((call ? this.#restored(message, call) : message).raw)
      this.#awaitReader(reply)
    }
  }

  /** What a client has not read yet pauses its servers or, where others use those too, counts against its budget. */
  #awaitReader({ response }: Reply): void {
    if (!this.isShared) return this.#backpressure.watch(response)
    if (!response.writableEnded || response.destroyed || response.writableLength === 0) return
    const lease = this.host.budget.lease().hold(response.writableLength)
    response.on('close', () => lease.release())
  }

  /** The call on whose stream a server's request or notification should go. */
  #callOf(message: Message): Call | undefined {
    const { method } = message.body
    const token = method === PROGRESS ? idAt(message, PROGRESS_TOKEN) : undefined
    const named = this.isShared
      ? (token ?? idAt(message, ['params', '_meta', SUBSCRIPTION]) ?? message.related)
      : message.related
    // A server may give the gateway's number back as a string.
    if (named !== undefined) return this.#calls.get(this.isShared ? named.replaceAll('"', '') : named)
    const calls = [...this.#calls.values()].filter((call) => call.reply.isOpen && call.method !== LISTEN)
    if (token !== undefined) return calls.find((call) => call.token === token)
    // Over stdio nothing says which call a log line belongs to, and a guess could give it to another client.
    if (this.isShared) return calls.length === 1 ? calls[0] : undefined
    const isAboutNoCall = method === RESOURCE_UPDATED || changedList(method) !== undefined
    return isAboutNoCall && this.#standing?.isOpen ? undefined : calls.at(-1)
  }

  /** `message` with the ids that its client gave. */
  #restored(message: Message, { id, token, method }: Call): Message {
    if (!this.isShared) return message
    if (message.body.method === PROGRESS) return withJson(message, PROGRESS_TOKEN, token)
    const restored = isAnswer(message) ? withId(message, id) : message
    if (method !== LISTEN || message.body.error) return restored
    return withJson(restored, [isAnswer(message) ? 'result' : 'params', '_meta', SUBSCRIPTION], id)
  }

  #replies(): Reply[] {
    const ofCalls = [...this.#calls.values()].map(({ reply }) => reply)
    return [this.#standing ?? [], ofCalls].flat().filter(({ isOpen }) => isOpen)
  }
}
