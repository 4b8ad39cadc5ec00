import { take } from '../wire/link.js'
import { isRequest, type Message, textAt } from '../wire/message.js'
import { cancelledId, INITIALIZED, isGreeting, LISTEN } from '../wire/protocol.js'

/** How much is kept for one session and one server: some thousand subscriptions. */
export const MAX_STANDING_BYTES = 1 << 20

/** The client's messages that set a session up, to be sent again to a server that has lost it. */
export class Standing {
  greeting?: Message
  readonly #messages = new Map<string, Message>()
  #bytes = 0

  /** Those after the greeting, in their order: the log level and the subscriptions. */
  get messages(): Message[] {
    return [...this.#messages.values()]
  }

  /** Whether `message` is of no lasting effect, or there is room to keep it. */
  hasRoomFor(message: Message): boolean {
    return keyOf(message) === undefined || this.#bytes + message.raw.length <= MAX_STANDING_BYTES
  }

  note(message: Message): void {
    const key = keyOf(message)
    if (isGreeting(message)) this.greeting = message
    else if (key !== undefined && this.hasRoomFor(message)) this.#keep(key, message)
    else if (message.body.method === 'resources/unsubscribe') this.#forget(`uri ${textAt(message.body.params, 'uri')}`)
    else if (message.id === undefined) this.endSubscription(cancelledId(message))
  }

  endSubscription(id: string | undefined): void {
    this.#forget(`id ${id}`)
  }

  #keep(key: string, message: Message): void {
    this.#forget(key)
    this.#messages.set(key, message)
    this.#bytes += message.raw.length
  }

  #forget(key: string): void {
    this.#bytes -= take(this.#messages, key)?.raw.length ?? 0
  }
}

/** A later message with the same key replaces `message`. */
function keyOf(message: Message): string | undefined {
  const { method, params } = message.body
  if (method === INITIALIZED || method === 'logging/setLevel') return method
  if (method === 'resources/subscribe') return `uri ${textAt(params, 'uri')}`
  return method === LISTEN && isRequest(message) ? `id ${message.id}` : undefined
}
