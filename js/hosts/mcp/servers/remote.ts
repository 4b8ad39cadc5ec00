// A server that is reached by Streamable HTTP, in the old protocol or the new.

import type { IncomingMessage } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { createParser } from 'eventsource-parser'
import { messageOf } from '../../../log.js'
import { mediaType, readBody, startsWithNotice } from '../wire/body.js'
import { NO_ROOM } from '../wire/budget.js'
import { encodeHeader, mirroredIn, paramHeaders, SESSION_HEADER, VERSION_HEADER } from '../wire/headers.js'
import { MAX_MESSAGE_BYTES, readLines, remainsOf, TOO_LONG } from '../wire/lines.js'
import { type Client, type Link, OwnRequests, take } from '../wire/link.js'
import {
  at, errorFor, flattened, INTERNAL_ERROR, isAnswer, isRequest, listAt, type Message, parse, type Request, textAt,
  withId, withOpenId,
} from '../wire/message.js'
import { cancelledId, INITIALIZED, isGreeting, LISTEN, versionOf } from '../wire/protocol.js'
import { Connection, type Endpoint, type Headers, SignInFailed } from './endpoint.js'
import { NotCompleted } from './oauth/browser.js'
import { Standing } from './standing.js'
import type { Surroundings } from './stdio.js'

/** One stream of events, which may go on over several connections. */
interface Stream {
  abort: AbortController
  request?: Request
  lastEventId?: string
  retryMs?: number
}

/** What came of a request besides its messages: the server has forgotten the session, and so ran nothing. */
const FORGOTTEN = Symbol('forgotten')
const RETRY_MS = 1000
const MIN_RETRY_MS = 100
const MAX_RETRY_MS = 30_000
/** How often the stream of one call is asked for again while the server is failing. */
const MAX_RESUMES = 3
const GOODBYE_MS = 2000
const MAX_CAUSE = 500

export class RemoteServer implements Link {
  readonly #open = new Map<string, Stream>()
  /** Input schemas by tool name. `Mcp-Param-*` is made from the checked arguments, never copied from the client. */
  readonly #schemas = new Map<unknown, unknown>()
  readonly #connection: Connection
  readonly #setUp = new Standing()
  readonly #own = new OwnRequests()
  #standing: Stream = { abort: new AbortController() }
  #session: Headers = {}
  /** Requests travel on separate connections, and none may overtake `notifications/initialized`. */
  #handshake?: Promise<void>
  #isOver = false

  constructor(
    private readonly endpoint: Endpoint,
    private readonly surroundings: Surroundings,
    private readonly client: Client,
  ) {
    this.#connection = new Connection(endpoint)
  }

  send(message: Message): void {
    if (this.#isOver) return
    this.#setUp.note(message)
    const cancelled = take(this.#open, cancelledId(message))
    cancelled?.abort.abort()
    // In the new protocol, closing the connection is the cancellation.
    if (cancelled?.request && versionOf(cancelled.request)) return
    const stream = this.#streamFor(message)
    const posted = this.#postInSession(message, stream).catch((error) => this.#fail(stream, unreachable(error), isDeclined(error)))
    if (message.body.method === INITIALIZED) this.#handshake = posted.then(() => void this.#listen(this.#standing))
  }

  async close(): Promise<void> {
    this.#stop()
    if (this.#session[SESSION_HEADER]) await this.#fetch('DELETE', {}, AbortSignal.timeout(GOODBYE_MS)).catch(() => {})
    this.#connection.close()
  }

  #streamFor(message: Message): Stream {
    const stream: Stream = { abort: new AbortController(), request: isRequest(message) ? message : undefined }
    if (stream.request) this.#open.set(stream.request.id, stream)
    return stream
  }

  /** A request that meets a forgotten session has not been run, so it is sent once more in a new one. */
  async #postInSession(message: Message, stream: Stream): Promise<void> {
    await this.#handshake
    const session = this.#session
    if ((await this.#post(message, stream)) !== FORGOTTEN || !stream.request) return
    await this.#renew(session)
    if (this.#open.has(stream.request.id) && (await this.#post(message, stream)) === FORGOTTEN) this.#end('has ended the session')
  }

  /** Sets up a session in place of the `lost` one, unless that is under way or done. */
  async #renew(lost: Headers): Promise<void> {
    const setUp = async (): Promise<void> => {
      for (const message of [this.#setUp.greeting ?? [], this.#setUp.messages].flat()) {
        const own = isRequest(message) ? this.#own.adopt(message, () => {}) : message
        if ((await this.#post(own, this.#streamFor(own))) === FORGOTTEN) return this.#end('has ended the session')
      }
      if (!this.#isOver) void this.#listen((this.#standing = { abort: new AbortController() }))
    }
    if (this.#session === lost) {
      this.#session = {}
      this.#standing.abort.abort()
      this.#handshake = setUp().catch((error) => this.#end(unreachable(error), isDeclined(error)))
    }
    await this.#handshake
  }

  async #post(message: Message, stream: Stream): Promise<typeof FORGOTTEN | void> {
    const { request, abort } = stream
    const hadSession = SESSION_HEADER in this.#session
    const response = await this.#fetch('POST', this.#headersFor(message), abort.signal, message.raw)
    const session = response.headers[SESSION_HEADER]
    if (message.body.method === 'initialize' && typeof session === 'string') this.#session = { [SESSION_HEADER]: session }
    if ((await this.#read(response, stream, hadSession)) === FORGOTTEN) return FORGOTTEN
    for (let failures = 0; request && this.#open.has(request.id) && stream.lastEventId && failures < MAX_RESUMES; ) {
      const status = await this.#resume(stream)
      if (status !== 200 && !isPassing(status)) break
      failures = status === 200 ? 0 : failures + 1
    }
    if (isSuccess(response)) this.#fail(stream, 'closed the connection without an answer')
    else this.#fail(stream, `answered with HTTP ${response.statusCode}`)
  }

  /** Keeps open the stream on which an old-protocol server speaks unasked, if it has one. */
  async #listen(stream: Stream): Promise<void> {
    const session = this.#session
    for (let waitMs = 0, hasWorked = false; !stream.abort.signal.aborted; ) {
      const status = await this.#resume(stream, waitMs).catch(() => 503)
      // A server without such a stream may answer 404 too.
      if (status === 404 && hasWorked && session[SESSION_HEADER]) return this.#renew(session)
      if (status !== 200 && !isPassing(status)) return
      hasWorked ||= status === 200
      waitMs = status === 200 ? (stream.retryMs ?? RETRY_MS) : Math.min(MAX_RETRY_MS, 2 * waitMs || RETRY_MS)
    }
  }

  /** Reads on where `stream` broke off. Gives 200 if there was a stream to read, and else the status of the refusal. */
  async #resume(stream: Stream, waitMs = stream.retryMs ?? RETRY_MS): Promise<number> {
    const { lastEventId, abort } = stream
    await sleep(waitMs, undefined, { signal: abort.signal })
    const response = await this.#fetch('GET', lastEventId ? { 'last-event-id': lastEventId } : {}, abort.signal)
    if (!isSuccess(response)) return response.resume().statusCode ?? 0
    const isStream = mediaType(response) === 'text/event-stream'
    await (isStream ? this.#readEvents(response, stream) : response.resume())
    return isStream ? 200 : 405
  }

  #headersFor(message: Message): Headers {
    const { method, params } = message.body
    const headers = [['content-type', 'application/json'] as [string, string]]
    if (versionOf(message)) headers.push(...mirroredIn(message))
    if (versionOf(message) && method === 'tools/call')
      headers.push(...paramHeaders(this.#schemas.get(params?.name), params?.arguments))
    return Object.fromEntries(headers.map(([name, value]) => [name, encodeHeader(value)]))
  }

  #fetch(method: string, extra: Headers, signal: AbortSignal, body?: Buffer): Promise<IncomingMessage> {
    return this.#connection.fetch(method, { ...this.#session, ...extra }, signal, body)
  }

  async #read(response: IncomingMessage, stream: Stream, hadSession: boolean): Promise<typeof FORGOTTEN | void> {
    if (mediaType(response) === 'text/event-stream' && isSuccess(response)) return this.#readEvents(response, stream)
    if (response.statusCode === 200 && stream.request && (await startsWithNotice(response))) return this.#readLines(response, stream)
    const lease = this.surroundings.budget.lease()
    const reading = readBody(response, MAX_MESSAGE_BYTES, lease).finally(() => lease.release())
    this.surroundings.backpressure.add(response)
    const body = await reading
    if (typeof body === 'string') return this.#fail(stream, `was cut off (${body})`)
    if (isSuccess(response)) return body.length === 0 ? undefined : this.#receive(body, stream)
    const answer = parse(flattened(body))
    const refusal = !Array.isArray(answer) && answer?.body.error ? answer : undefined
    // The specification says 404; many servers say 400. An answer to this very request may be about a session of the
    // tool's own, such as a browser's, and then the call has run.
    const aboutSession = refusal?.id === stream.request?.id ? /session[ _-]?id/i : /session/i
    const isForgotten =
      response.statusCode === 404 || (response.statusCode === 400 && aboutSession.test(textAt(refusal?.body.error, 'message') ?? ''))
    if (isForgotten && hadSession) return FORGOTTEN
    if (refusal && typeof at(refusal.body.error, 'code') === 'number' && stream.request)
      this.#deliver(withId(refusal, stream.request.id), stream)
  }

  #readLines(response: IncomingMessage, stream: Stream): Promise<void> {
    readLines(response, this.surroundings.budget, {
      line: (line) => this.#receive(line, stream),
      dropped: (_, why) => this.#fail(stream, `was cut off (${why})`),
    })
    this.surroundings.backpressure.add(response)
    return new Promise((resolve) => response.on('error', () => {}).on('close', resolve))
  }

  #readEvents(response: IncomingMessage, stream: Stream): Promise<void> {
    const lease = this.surroundings.budget.lease()
    let unparsed = 0
    const parser = createParser({
      onRetry: (ms) => (stream.retryMs = Math.max(ms, MIN_RETRY_MS)),
      onComment() {
        unparsed = 0
        lease.release()
      },
      onEvent: ({ id, event = 'message', data }) => {
        const raw = Buffer.from(data)
        const refusal = lease.admit(raw)
        unparsed = 0
        lease.release()
        stream.lastEventId = id ?? stream.lastEventId
        if (event === 'message' && data) this.#receive(raw, stream, refusal)
      },
    })
    response.setEncoding('utf8').on('data', (text: string) => {
      unparsed += text.length
      const refusal = unparsed > MAX_MESSAGE_BYTES ? TOO_LONG : lease.grow(text.length) ? undefined : NO_ROOM
      if (!refusal) parser.feed(text)
      else if (stream.request) this.#fail(stream, `was cut off (${refusal})`)
      else this.#end(`was cut off (${refusal})`)
    })
    this.surroundings.backpressure.add(response)
    return new Promise((resolve) => response.on('error', () => {}).on('close', () => resolve(lease.release())))
  }

  /** Passes on what is in `raw`, unless there is a `refusal` to parse it. */
  #receive(raw: Buffer, stream: Stream, refusal?: string): void {
    const parsed = refusal ? undefined : parse(flattened(raw))
    if (parsed) return [parsed].flat().forEach((message) => this.#deliver(withOpenId(message, this.#open), stream))
    const why = refusal ? `${refusal} from ${this.endpoint.id}` : `${this.endpoint.id} sent ${raw.length} bytes that are not JSON-RPC; they were dropped`
    this.surroundings.log('warn', why)
    const { id, isAnswer } = remainsOf(raw) ?? {}
    if (id === undefined) return
    if (isAnswer) this.#deliver(errorFor(id, INTERNAL_ERROR, why), stream)
    else this.send(errorFor(id, INTERNAL_ERROR, why))
  }

  #deliver(message: Message, stream: Stream): void {
    if (this.#isOver) return
    if (!isAnswer(message)) return this.client.deliver({ ...message, related: stream.request?.id })
    const method = take(this.#open, message.id)?.request?.body.method
    const { result } = message.body
    const version = method === 'initialize' ? textAt(result, 'protocolVersion') : undefined
    if (version) this.#session[VERSION_HEADER] = version
    for (const tool of method === 'tools/list' ? listAt(result, 'tools') : [])
      this.#schemas.set(at(tool, 'name'), at(tool, 'inputSchema'))
    if (!this.#own.settle(message)) this.client.deliver(message)
  }

  /** Answers the stream's request with an error, unless it has its answer. */
  #fail({ request, abort }: Stream, why: string, needsUser = false): void {
    if (!request || !this.#open.has(request.id)) return
    // Nothing works without the greeting or the subscription stream, so their failure ends the link, which is then
    // restarted.
    if (isGreeting(request) || request.body.method === LISTEN) return this.#end(why, needsUser)
    this.#open.delete(request.id)
    abort.abort()
    this.#deliver(errorFor(request.id, INTERNAL_ERROR, `${this.endpoint.id} ${why}`), { abort })
  }

  #end(why: string, needsUser = false): void {
    if (this.#isOver) return
    this.#stop()
    this.#connection.close()
    // A provider's error may quote a token, and this goes to the log and the client without passing the guard.
    this.client.ended({ why: this.surroundings.guard.scrub(why).text.slice(0, MAX_CAUSE), exitCode: 1, needsUser })
  }

  #stop(): void {
    this.#isOver = true
    for (const { abort } of [this.#standing, ...this.#open.values()]) abort.abort()
    this.#open.clear()
  }
}

/** A name with several addresses fails with an error that has only a code. */
function unreachable(error: unknown): string {
  if (error instanceof SignInFailed) return error.message
  return `could not be reached (${messageOf(error) || textAt(error, 'code')})`
}

function isDeclined(error: unknown): boolean {
  return error instanceof SignInFailed && error.cause instanceof NotCompleted
}

/** Whether a request that got `status` may work later. A token that has run out is renewed by the next call. */
function isPassing(status: number): boolean {
  return status >= 500 || [401, 408, 409, 429].includes(status)
}

function isSuccess({ statusCode = 0 }: IncomingMessage): boolean {
  return statusCode >= 200 && statusCode < 300
}
