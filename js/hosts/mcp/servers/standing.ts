import { isRequest, type Message, textAt } from '../wire/message.js'
import { cancelledId, INITIALIZED, isGreeting, LISTEN } from '../wire/protocol.js'

/** The client's messages that set a session up, to be sent again to a server that has lost it. */
export class Standing {
  greeting?: Message
  readonly #messages = new Map<string, Message>()

  /** Those after the greeting, in their order: the log level and the subscriptions. */
  get messages(): Message[] {
    return [...this.#messages.values()]
  }

  note(message: Message): void {
    const { method, params } = message.body
    if (isGreeting(message)) this.greeting = message
    else if (method === INITIALIZED || method === 'logging/setLevel') this.#messages.set(method, message)
    else if (method === 'resources/subscribe') this.#messages.set(`uri ${textAt(params, 'uri')}`, message)
    else if (method === 'resources/unsubscribe') this.#messages.delete(`uri ${textAt(params, 'uri')}`)
    else if (method === LISTEN && isRequest(message)) this.#messages.set(`id ${message.id}`, message)
    else if (message.id === undefined) this.endSubscription(cancelledId(message))
  }

  endSubscription(id: string | undefined): void {
    this.#messages.delete(`id ${id}`)
  }
}
