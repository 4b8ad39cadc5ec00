// Restarts a server when it ends, and replays the client's greeting, log level and subscriptions to the new one.

import type { Log } from '../dialect.js'
import { type Connect, type End, type Link, OwnRequests } from '../wire/link.js'
import { type Answer, errorFor, INTERNAL_ERROR, isAnswer, isRequest, type Message } from '../wire/message.js'
import { cancellation, cancelledId, isGreeting, LISTEN } from '../wire/protocol.js'
import { MAX_STANDING_BYTES, Standing } from './standing.js'

const FIRST_DELAY_MS = 250
const MAX_DELAY_MS = 30_000
/** If the restart is further away than this, a request fails at once instead of waiting. */
const MAX_WAIT_MS = 2000
/** After a server has run this long, the backoff resets to the first delay. */
const STEADY_MS = 30_000

export interface Supervised {
  deliver(message: Message): void
  /** A restarted server has answered the client's replayed greeting. */
  restarted?(greeting: Answer): void
}

export class Supervisor implements Link {
  readonly #own = new OwnRequests()
  readonly #open = new Set<string>()
  /** The running server's requests to the client. */
  readonly #asked = new Set<string>()
  readonly #standing = new Standing()
  #server?: Link
  /** The requests that wait for the server to be ready; undefined when it is. */
  #waiting?: Message[]
  #down = { why: '', until: 0, awaitsCall: false }
  #delayMs = 0
  #timer?: NodeJS.Timeout
  #isClosed = false

  constructor(
    private readonly name: string,
    private readonly connect: Connect,
    private readonly client: Supervised,
    private readonly log: Log,
  ) {
    this.#start()
  }

  send(message: Message): void {
    if (isAnswer(message)) return this.#asked.delete(message.id) ? this.#server?.send(message) : undefined
    if (isRequest(message) && !this.#standing.hasRoomFor(message)) {
      return this.#fail(message.id, `would have over ${MAX_STANDING_BYTES >> 20} MiB of subscriptions; end some first`)
    }
    const cancelled = cancelledId(message)
    if (cancelled !== undefined) this.#open.delete(cancelled)
    const isCall = isRequest(message) && message.body.method !== LISTEN
    if (isCall) this.#open.add(message.id)
    if (!this.#waiting) return this.#forward(message)
    if (!isCall) return this.#standing.note(message)
    // A server takes only one greeting, so a new one is sent in place of the old.
    if (isGreeting(message)) this.#standing.greeting = undefined
    if (this.#down.awaitsCall) {
      this.#down = { why: '', until: 0, awaitsCall: false }
      this.#waiting.push(message)
      return this.#start()
    }
    const waitMs = this.#down.until - performance.now()
    if (waitMs <= MAX_WAIT_MS) this.#waiting.push(message)
    else this.#fail(message.id, `${this.#down.why}; it will be started again in ${Math.ceil(waitMs / 1000)} s`)
  }

  async close(): Promise<void> {
    this.#isClosed = true
    clearTimeout(this.#timer)
    await this.#server?.close()
    for (const id of Array.from(this.#open)) this.#fail(id, 'was stopped before it answered')
  }

  #start(): void {
    const startedAt = performance.now()
    this.#server = this.connect({
      deliver: (message) => this.#receive(message),
      ended: (end) => this.#ended(end, performance.now() - startedAt),
    })
    if (!this.#standing.greeting) return this.#ready()
    const greeting = this.#own.adopt(this.#standing.greeting, (answer) => {
      for (const message of this.#standing.messages) {
        const isCall = isRequest(message) && message.body.method !== LISTEN
        this.#server?.send(isCall ? this.#own.adopt(message, () => {}) : message)
      }
      this.#ready()
      this.client.restarted?.(answer)
    })
    this.#server.send(greeting)
  }

  #ready(): void {
    const waiting = this.#waiting ?? []
    this.#waiting = undefined
    for (const request of waiting) if (this.#open.has(request.id ?? '')) this.#forward(request)
  }

  #forward(message: Message): void {
    this.#standing.note(message)
    this.#server?.send(message)
  }

  #receive(message: Message): void {
    if (this.#own.settle(message)) return
    if (isRequest(message)) this.#asked.add(message.id)
    else if (!isAnswer(message)) this.#asked.delete(cancelledId(message) ?? '')
    // The answer to a subscription ends it.
    else if (!this.#open.delete(message.id)) this.#standing.endSubscription(message.id)
    this.client.deliver(message)
  }

  #ended({ why, needsUser }: End, ranMs: number): void {
    this.#server = undefined
    this.#waiting = []
    for (const id of this.#asked) this.client.deliver(cancellation(id))
    this.#asked.clear()
    if (needsUser) {
      this.#down = { why, until: 0, awaitsCall: true }
      this.log('warn', `${this.name} ${why}; it will be tried again with the next call`)
    } else if (!this.#isClosed) {
      this.#delayMs = ranMs >= STEADY_MS ? FIRST_DELAY_MS : Math.min(MAX_DELAY_MS, 2 * this.#delayMs || FIRST_DELAY_MS)
      this.#down = { why, until: performance.now() + this.#delayMs, awaitsCall: false }
      this.#timer = setTimeout(() => this.#start(), this.#delayMs)
      this.log('warn', `${this.name} ${why}; it will be started again in ${this.#delayMs / 1000} s`)
    }
    for (const id of Array.from(this.#open)) this.#fail(id, `${why} before it answered`)
  }

  #fail(id: string, why: string): void {
    this.#open.delete(id)
    this.client.deliver(errorFor(id, INTERNAL_ERROR, `${this.name} ${why}`))
  }
}
