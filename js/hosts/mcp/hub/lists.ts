// Joins the servers' lists. A page holds the next page of every server that has one; its cursor holds their cursors.

import type { Log } from '../dialect.js'
import { within } from '../wire/link.js'
import {
  type Answer, at, compose, edited, errorFor, fieldsAt, INVALID_PARAMS, itemsAt, type Message, METHOD_NOT_FOUND,
  type Request, textAt, withItems, withValue,
} from '../wire/message.js'
import { envelopeOf, resultFor, versionOf } from '../wire/protocol.js'
import type { Member } from './member.js'
import type { Names } from './names.js'

interface Kind {
  capability: [string, ...string[]]
  /** `key` is the result's array, and `field` is the property that names each item. */
  key: string
  field: string
}

export const LISTS = {
  'tools/list': { capability: ['tools'], key: 'tools', field: 'name' },
  'prompts/list': { capability: ['prompts'], key: 'prompts', field: 'name' },
  'resources/list': { capability: ['resources'], key: 'resources', field: 'uri' },
  'resources/templates/list': { capability: ['resources'], key: 'resourceTemplates', field: 'uriTemplate' },
  'tasks/list': { capability: ['tasks', 'list'], key: 'tasks', field: 'taskId' },
} satisfies Record<string, Kind>

export type ListMethod = keyof typeof LISTS

/** A server that takes longer is left out of the page. The client is notified when its page does arrive. */
const PAGE_MS = 5000
/** The most pages that the hub reads on its own while looking for a name. */
const MAX_PAGES = 100

export class Lists {
  /** Pages that came too late, kept for when the client asks again. */
  readonly #late = new Map<string, Answer>()
  readonly #reading = new Map<string, Promise<unknown>>()

  constructor(
    private readonly members: Member[],
    private readonly names: Names,
    private readonly changed: (list: string) => void,
    private readonly log: Log,
  ) {}

  async page(request: Request, method: ListMethod): Promise<Message> {
    const { capability, key } = LISTS[method]
    const cursors = cursorsIn(request)
    if (cursors === null) return errorFor(request.id, INVALID_PARAMS, 'this cursor did not come from cofferdam')
    const isIncluded = (member: Member): boolean => member.offers(...capability) && (!cursors || cursors.has(member.id))
    const requestFor = (member: Member): Message => withValue(request, ['params', 'cursor'], cursors?.get(member.id))
    const pages = await this.#read(this.members.filter(isIncluded), method, requestFor)
    const next = pages.flatMap(({ member, cursor }) => (cursor !== undefined ? [[member.id, cursor]] : []))
    const nextCursor =
      next.length === 0 ? undefined : Buffer.from(JSON.stringify(Object.fromEntries(next))).toString('base64url')
    const items = pages.flatMap((page) => page.items)
    return withItems(resultFor(request, { [key]: [], nextCursor }), ['result', key], items)
  }

  /** Reads every page of a list, to learn the names in it. `cause` is the request that needs one of them. */
  learn(members: Member[], method: ListMethod, cause: Message): Promise<unknown> {
    const key = `${method} ${members.map(({ id }) => id)}`
    const reading =
      this.#reading.get(key) ?? this.#readAll(members, method, cause).finally(() => this.#reading.delete(key))
    this.#reading.set(key, reading)
    return reading
  }

  async #readAll(members: Member[], method: ListMethod, cause: Message): Promise<void> {
    const meta = versionOf(cause) && envelopeOf(cause)
    const offering = members.filter((member) => !member.greeting || member.offers(...LISTS[method].capability))
    let cursors = new Map<Member, string | undefined>(offering.map((member) => [member, undefined]))
    for (let count = 0; cursors.size > 0 && count < MAX_PAGES; count++) {
      const pages = await this.#read([...cursors.keys()], method, (member) =>
        compose({ method, params: { cursor: cursors.get(member), _meta: meta } }),
      )
      cursors = new Map(pages.filter(({ cursor }) => cursor !== undefined).map(({ member, cursor }) => [member, cursor]))
    }
  }

  /** Names are assigned in the servers' configured order, not in the order of their answers. */
  async #read(members: Member[], method: ListMethod, requestFor: (member: Member) => Message): Promise<Page[]> {
    const { key, field }: Kind = LISTS[method]
    const answers = await Promise.all(members.map((member) => this.#ask(member, method, requestFor(member))))
    return members.flatMap((member, index) => {
      const answer = answers[index]
      if (!answer) return []
      const items = itemsAt(answer, ['result', key]).flatMap(({ raw, value }) => {
        const name = textAt(value, field)
        return name === undefined ? [] : [edited(raw, [field], JSON.stringify(this.names.expose(key, member, name)))]
      })
      return [{ member, items, cursor: textAt(answer.body.result, 'nextCursor') }]
    })
  }

  async #ask(member: Member, method: ListMethod, request: Message): Promise<Answer | undefined> {
    const key = `${member.id} ${method} ${textAt(request.body.params, 'cursor')}`
    const asked = member.ask(request)
    const answer = await within(PAGE_MS, asked)
    const error = answer?.body.error
    if (error && at(error, 'code') !== METHOD_NOT_FOUND)
      this.log('warn', `${member.id} failed at ${method}: ${textAt(error, 'message')}`)
    if (answer) {
      this.#late.delete(key)
      return answer
    }
    this.log('warn', `${member.id} did not answer ${method} within ${PAGE_MS / 1000} s`)
    void asked.then((late) => {
      const isNews = JSON.stringify(late.body.result) !== JSON.stringify(this.#late.get(key)?.body.result)
      if (!late.body.result || !isNews) return
      this.#late.set(key, late)
      this.changed(LISTS[method].capability[0])
    })
    return this.#late.get(key)
  }
}

interface Page {
  member: Member
  items: Buffer[]
  cursor?: string
}

/** Each server's cursor; undefined for the first page, and null if the cursor is not one of ours. */
function cursorsIn({ body }: Request): Map<string, unknown> | undefined | null {
  const cursor = textAt(body.params, 'cursor')
  if (!cursor) return undefined
  try {
    const cursors = Object.entries(fieldsAt(JSON.parse(Buffer.from(cursor, 'base64url').toString())))
    return cursors.length > 0 ? new Map(cursors) : null
  } catch {
    return null
  }
}
