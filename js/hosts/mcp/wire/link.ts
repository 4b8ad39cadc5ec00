// The interfaces that the proxy's layers share: each is a server to the layer above, and a client to the one below.

import { randomUUID } from 'node:crypto'
import { type Answer, compose, type Fields, isAnswer, type Message, type Request, withId } from './message.js'

/** A server, as the layer above sees it. */
export interface Link {
  send(message: Message): void
  close(): Promise<void>
}

export interface End {
  /** A phrase that completes "the server …", for logs and errors. */
  why: string
  exitCode: number
  /** The user did not sign in. Starting again unasked would open their browser over and over. */
  needsUser?: boolean
}

/** A client, as the layer below sees it. */
export interface Client {
  deliver(message: Message): void
  /** The server is gone. Whatever it has not answered, it never will. */
  ended(end: End): void
}

export type Connect = (client: Client) => Link

/** The requests that a layer sends on its own behalf. Their ids are random, so that no peer can guess them. */
export class OwnRequests {
  readonly #prefix = `"cofferdam-${randomUUID()}-`
  readonly #waiting = new Map<string, (answer: Answer) => void>()
  #count = 0

  /** `message` under a new id, for the caller to send. */
  adopt(message: Message, onAnswer: (answer: Answer) => void): Request {
    const id = `${this.#prefix}${this.#count++}"`
    this.#waiting.set(id, onAnswer)
    return withId(message, id) as Request
  }

  create(method: string, params: Fields, onAnswer: (answer: Answer) => void = () => {}): Request {
    return this.adopt(compose({ method, params }), onAnswer)
  }

  forget(id: string): void {
    this.#waiting.delete(id)
  }

  /** If `message` answers one of these requests, runs its callback and returns true. */
  settle(message: Message): boolean {
    if (!isAnswer(message) || !message.id.startsWith(this.#prefix)) return false
    take(this.#waiting, message.id)?.(message)
    return true
  }
}

export function take<K, V>(map: Map<K, V>, key: K | undefined): V | undefined {
  const value = map.get(key as K)
  map.delete(key as K)
  return value
}

/** A map that forgets its oldest entry when it is full. */
export class Recent<K, V> extends Map<K, V> {
  constructor(private readonly limit: number) {
    super()
  }

  override set(key: K, value: V): this {
    super.set(key, value)
    if (this.size > this.limit) this.delete(this.keys().next().value as K)
    return this
  }
}

/** The result of `work`, or undefined if it takes longer than `ms`. */
export function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout
  const late = new Promise<undefined>((resolve) => (timer = setTimeout(() => resolve(undefined), ms)))
  return Promise.race([work, late]).finally(() => clearTimeout(timer))
}
