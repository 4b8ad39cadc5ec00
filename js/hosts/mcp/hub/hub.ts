// Makes several servers look like one.

import { messageOf } from '../../../log.js'
import type { Dialect } from '../dialect.js'
import { type Client, type Connect, type Link, take, within } from '../wire/link.js'
import {
  at, compose, errorFor, type Fields, fieldsAt, INTERNAL_ERROR, isAnswer, isRequest, listAt, type Message,
  METHOD_NOT_FOUND, type Request, withId, withValue,
} from '../wire/message.js'
import {
  ACKNOWLEDGED, acknowledgement, cancelledId, DISCOVER, envelopeOf, hasUnknownVersion, isGreeting, isWanted, LISTEN,
  PROGRESS, resultFor, subscribed, unsupportedVersion, versionOf,
} from '../wire/protocol.js'
import { Callbacks } from './callbacks.js'
import { greetAll, welcome } from './greeting.js'
import { type ListMethod, LISTS, Lists } from './lists.js'
import { Member } from './member.js'
import { Names } from './names.js'
import { type Route, Router } from './router.js'

/** How long the client waits for servers to confirm a setting. */
const CONFIRM_MS = 1000

export class Hub implements Link {
  readonly #members: Member[]
  readonly #names: Names
  readonly #lists: Lists
  readonly #router: Router
  readonly #callbacks = new Callbacks()
  /** The client's open requests, each with the server it was sent to, if any. Only that server may answer it. */
  readonly #open = new Map<string, Member | undefined>()
  /** The filters of the new protocol's subscriptions, by request id. */
  readonly #filters = new Map<string, Fields>()
  #protocol?: 'old' | 'new'
  /** The client's messages, queued until the servers have answered the greeting. */
  #waiting?: Message[]

  constructor(
    servers: Map<string, Connect>,
    private readonly dialect: Dialect,
    private readonly client: Client,
  ) {
    const events = { deliver: this.#receive.bind(this), greeted: this.#greeted.bind(this) }
    this.#members = [...servers].map(([id, connect]) => new Member(id, connect, events, dialect.log))
    this.#names = new Names(this.#members, dialect.maxNameLength)
    this.#lists = new Lists(this.#members, this.#names, (list) => this.#announce(list), dialect.log)
    this.#router = new Router(this.#members, this.#names, this.#lists, dialect)
  }

  send(message: Message): void {
    if (isAnswer(message) || message.body.method === PROGRESS) {
      const [member, reply] = this.#callbacks.reply(message) ?? []
      if (member && reply) member.send(this.#names.inward(member, reply))
    } else if (this.#waiting) {
      this.#waiting.push(message)
    } else if (isRequest(message)) {
      this.#request(message)
    } else {
      const cancelled = cancelledId(message)
      const isForAll = cancelled === undefined || this.#filters.delete(cancelled)
      const holder = take(this.#open, cancelled)
      for (const member of this.#members) if (isForAll || member === holder) member.send(message)
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#members.map((member) => member.close()))
  }

  #request(request: Request): void {
    const { id } = request
    const { method } = request.body
    const version = versionOf(request)
    if (hasUnknownVersion(request)) return this.client.deliver(unsupportedVersion(request))
    const needsGreeting = method === 'initialize' ? this.#protocol !== 'old' : version && !this.#protocol
    if (needsGreeting) return void this.#greet(request)
    if (isGreeting(request)) return this.client.deliver(welcome(request, this.#members, this.dialect))
    if (method === 'ping') return this.client.deliver(resultFor(request, {}))
    this.#open.set(id, undefined)
    const fail = (error: unknown): void => this.#follow(id, { message: errorFor(id, INTERNAL_ERROR, messageOf(error)) })
    if (method === LISTEN) return void this.#listen(request).catch(fail)
    const route = this.#router.route(request) ?? this.#gather(request).then((message) => ({ message }))
    if (route instanceof Promise) void route.then((route) => this.#follow(id, route)).catch(fail)
    else this.#follow(id, route)
  }

  async #greet(request: Request): Promise<void> {
    const isOld = request.body.method === 'initialize'
    this.#protocol = isOld ? 'old' : 'new'
    const waiting = (this.#waiting = [request])
    const greeting = isOld ? request : compose({ method: DISCOVER, params: { _meta: envelopeOf(request) } })
    await greetAll(this.#members, greeting)
    this.#waiting = undefined
    for (const message of waiting) this.send(message)
  }

  #follow(id: string, { member, message }: Route): void {
    if (!this.#open.has(id)) return
    if (member) {
      this.#open.set(id, member)
      member.send(this.#names.inward(member, message))
    } else {
      this.#open.delete(id)
      this.client.deliver(message)
    }
  }

  /** Answers a request that names no server. */
  async #gather(request: Request): Promise<Message> {
    const { method } = request.body
    if (Object.hasOwn(LISTS, method)) return this.#lists.page(request, method as ListMethod)
    if (method === 'logging/setLevel') {
      const members = this.#members.filter((member) => !member.greeting || member.offers('logging'))
      const answers = await Promise.all(members.map((member) => within(CONFIRM_MS, member.ask(request))))
      const [refusal] = answers.every((answer) => answer?.body.error) ? answers : []
      return refusal ? withId(refusal, request.id) : resultFor(request, {})
    }
    for (const member of this.#members.filter(({ greeting }) => greeting)) {
      const answer = await member.ask(request)
      if (at(answer.body.error, 'code') !== METHOD_NOT_FOUND) return withId(answer, request.id)
    }
    return errorFor(request.id, METHOD_NOT_FOUND, 'Method not found')
  }

  /** Every server gets the subscription under the client's id, which its notifications then carry. */
  async #listen(request: Request): Promise<void> {
    const filter = fieldsAt(request.body.params, 'notifications')
    const uris = listAt(filter, 'resourceSubscriptions').filter((uri) => typeof uri === 'string')
    const resources = await Promise.all(uris.map((uri) => this.#router.findUri(uri, request)))
    if (!this.#open.delete(request.id)) return
    this.#filters.set(request.id, filter)
    this.client.deliver(acknowledgement(request.id, filter))
    for (const member of this.#members) {
      const own = resources.flatMap((target) => (target?.member === member ? [target.name] : []))
      member.send(withValue(request, ['params', 'notifications', 'resourceSubscriptions'], own))
    }
  }

  #receive(member: Member, original: Message): void {
    if (isAnswer(original) ? this.#open.get(original.id) !== member : original.body.method === ACKNOWLEDGED) return
    if (isAnswer(original)) this.#open.delete(original.id)
    const message = this.#names.outward(member, original)
    if (isRequest(message)) return this.client.deliver(this.#callbacks.request(member, message))
    const cancelled = cancelledId(message)
    const passed = cancelled === undefined ? message : this.#callbacks.cancellation(member, message, cancelled)
    if (passed) this.client.deliver(passed)
  }

  #greeted(member: Member): void {
    this.#names.forget(member)
    if (this.#waiting) return
    for (const list of ['tools', 'prompts', 'resources']) if (member.offers(list)) this.#announce(list)
  }

  #announce(list: string): void {
    if (list === 'tasks') return
    const notice = compose({ method: `notifications/${list}/list_changed` })
    if (this.#protocol === 'old') this.client.deliver(notice)
    for (const [id, filter] of this.#filters) if (isWanted(filter, notice)) this.client.deliver(subscribed(notice, id))
  }
}
