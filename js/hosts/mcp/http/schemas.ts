import { OwnRequests, within } from '../wire/link.js'
import { type Answer, at, listAt, type Message, textAt } from '../wire/message.js'
import { changedList, envelopeOf } from '../wire/protocol.js'

const MAX_PAGES = 100
/** A call does not wait longer than this for the list. */
const TIMEOUT_MS = 5000

/** The input schemas of a session's tools, which say what a call must repeat in its headers. A client need not have listed them. */
export class Schemas {
  readonly #own = new OwnRequests()
  readonly #byName = new Map<unknown, unknown>()
  #listed: Promise<void> | undefined

  constructor(private readonly send: (request: Message) => void) {}

  /** The schema of the tool `name`, which `cause` calls. */
  async of(name: string, cause: Message): Promise<unknown> {
    if (!this.#byName.has(name)) await (this.#listed ??= within(TIMEOUT_MS, this.#list(cause)))
    return this.#byName.get(name)
  }

  /** Learns from any list of tools. Returns whether `message` was meant for this alone. */
  overhear(message: Message, method: string | undefined): boolean {
    if (changedList(message.body.method) === 'tools') {
      this.#byName.clear()
      this.#listed = undefined
    }
    if (method === 'tools/list') this.#learn(message)
    return this.#own.settle(message)
  }

  async #list(cause: Message): Promise<void> {
    let cursor: string | undefined
    for (let page = 0; page === 0 || (cursor !== undefined && page < MAX_PAGES); page++) {
      const params = { cursor, _meta: envelopeOf(cause) }
      const answer = await new Promise<Answer>((resolve) => this.send(this.#own.create('tools/list', params, resolve)))
      this.#learn(answer)
      cursor = textAt(answer.body.result, 'nextCursor')
    }
  }

  #learn({ body }: Message): void {
    for (const tool of listAt(body.result, 'tools')) this.#byName.set(at(tool, 'name'), at(tool, 'inputSchema'))
  }
}
