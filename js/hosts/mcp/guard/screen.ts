// Puts each message between a client and one server to the guard, and turns its answers back into messages.

import type { Guard, Verdict } from '../../../../index.js'
import { messageOf } from '../../../log.js'
import type { Decided } from '../../../engine/driver.cjs'
import { type Answer, driverOf, native } from '../../../engine/index.cjs'
import type { Dialect } from '../dialect.js'
import type { Backpressure } from '../wire/backpressure.js'
import type { Budget } from '../wire/budget.js'
import { type Client, type Connect, type Link, Recent, take } from '../wire/link.js'
import {
  errorFor, INTERNAL_ERROR, INVALID_REQUEST, isAnswer, isRequest, type Message, textAt, withBytes, withOpenId,
} from '../wire/message.js'
import { cancelledId, clientNameIn, isGreeting } from '../wire/protocol.js'
import { Approvals, type Question } from './approvals.js'
import { Lane } from './lane.js'

export interface Screening {
  guard: Guard
  /** The server and the session, which the messages themselves do not name. */
  about: { server?: string; session?: string }
  dialect: Dialect
  /** Several clients may be behind it, so no yes can be for "this session". */
  isShared?: boolean
  /** Hears of each call of a tool. */
  onCall?(): void
  /** Both hear of each message that has to wait for the guard. */
  backpressure?: Backpressure
  budget?: Budget
}

const MAX_TASKS = 1024

export class Screen implements Link {
  /** The client's requests that have not been cancelled and have yet to go to the server. */
  readonly #held = new Set<string>()
  /** Those that the server has yet to answer. */
  readonly #open = new Map<string, Message>()
  /** The call that started each task: its result comes as the answer to another request. */
  readonly #tasks = new Recent<string, Message>(MAX_TASKS)
  readonly #outward = new Lane()
  readonly #inward = new Lane()
  readonly #approvals: Approvals
  readonly #server: Link

  constructor(
    private readonly screening: Screening,
    connect: Connect,
    private readonly client: Client,
  ) {
    this.#approvals = new Approvals({
      toClient: (message) => this.#toClient(message),
      decided: (message, question, answer) => this.#decided(message, question, answer),
      withdrawn: (question) => void this.#passOn(question, 'nobody'),
      unattended: ({ verdict }) => driverOf(screening.guard).release(verdict.id),
    })
    this.#server = connect({
      deliver: (message) => void this.receive(message),
      ended: async (end) => {
        await this.#inward.idle()
        this.#held.clear()
        this.#approvals.withdraw()
        client.ended(end)
      },
    })
  }

  send(original: Message): void {
    if (isRequest(original)) this.#held.add(original.id)
    const message = this.#approvals.sift(original)
    if (!message) return
    const cancelled = cancelledId(message)
    if (cancelled !== undefined) {
      this.#approvals.withdraw(cancelled)
      this.#open.delete(cancelled)
      if (this.#held.delete(cancelled)) return
    }
    const { guard, about, isShared, onCall } = this.screening
    if (message.body.method === 'tools/call') onCall?.()
    // With sessions, one guard serves many clients, so no one client's name goes into its journal.
    const client = isGreeting(message) && about.session === undefined && clientNameIn(message)
    if (client) native.tell(guard, { clientNamed: client })
    const mayWait = isRequest(message) && !isShared && !this.#approvals.isRetry(original)
    const decided = driverOf(guard).judge(about, message.raw, mayWait)
    const isBarrier = message.id === undefined || isGreeting(message)
    this.#account(message, this.#outward.pass(decided, isBarrier, (decided) => this.#judged(message, decided)))
  }

  /** Takes `message` if it answers one of this screen's questions, and notes what a greeting says of the client. */
  overhear(message: Message): boolean {
    return (isAnswer(message) || isGreeting(message)) && this.#approvals.sift(message) === undefined
  }

  /** Takes a message from the server. The promise, if there is one, settles when it has been passed on or withheld. */
  receive(received: Message): Promise<void> | void {
    const { guard, about, backpressure } = this.screening
    const message = withOpenId(received, this.#open)
    const request = isAnswer(message) ? this.#requestOf(message) : undefined
    const masked = orErrorMessage(() => driverOf(guard).maskMessage(about, message.raw, request?.raw))
    const passed = this.#inward.pass(masked, !request || isGreeting(request), (masked) => {
      if (typeof masked === 'string') this.#withhold(message, masked)
      else this.client.deliver(masked ? withBytes(message, masked) : message)
    })
    if (passed) backpressure?.queue(message.raw.length, passed)
    this.#account(message, passed)
    return passed
  }

  /** Counts `message` against the budget until it has `passed`, if it has to wait for that. */
  #account({ raw }: Message, passed: Promise<void> | void): void {
    const lease = passed && this.screening.budget?.lease().hold(raw.length)
    if (passed && lease) void passed.finally(() => lease.release())
  }

  async close(): Promise<void> {
    await this.#server.close()
    await this.#inward.idle()
  }

  #judged(original: Message, { verdict, scopes = [], message: edited }: Decided): void {
    const question = verdict.action === 'ask' && { verdict, scopes: scopes.slice(0, this.screening.isShared ? 1 : undefined) }
    if (isRequest(original) && !this.#held.has(original.id)) {
      if (question) this.#passOn(question, 'nobody')
      return
    }
    const message = edited ? withBytes(original, Buffer.from(edited)) : original
    if (verdict.action === 'allow') this.#forward(message)
    else if (!question) this.#refuse(message, verdict)
    else if (!this.#approvals.ask(message, question, original)) this.#decided(message, question, 'nobody')
  }

  #decided(message: Message, question: Question, answer: Answer): void {
    if (this.#passOn(question, answer)) this.#forward(message)
    else this.#refuse(message, question.verdict)
  }

  /** Gives the guard the `answer`, and returns whether the call may run. */
  #passOn({ verdict }: Question, answer: Answer): boolean {
    const isYes = answer !== 'no' && answer !== 'nobody'
    try {
      driverOf(this.screening.guard).answer(verdict.id, answer)
      return isYes
    } catch (error) {
      if (isYes) this.screening.dialect.log('warn', `an approval came too late to count: ${messageOf(error)}`)
      return false
    }
  }

  #forward(message: Message): void {
    if (isRequest(message)) {
      this.#held.delete(message.id)
      this.#open.set(message.id, message)
    }
    this.#server.send(message)
  }

  #refuse(message: Message, verdict: Verdict): void {
    const { dialect } = this.screening
    if (isRequest(message)) this.#toClient(dialect.refusal(message, verdict))
    else if (isAnswer(message)) this.#server.send(errorFor(message.id, INVALID_REQUEST, verdict.reason ?? ''))
    else dialect.log('warn', `dropped a notification from the client: ${verdict.reason}`)
  }

  #toClient(message: Message): void {
    if (isAnswer(message)) this.#held.delete(message.id)
    this.client.deliver(message)
  }

  #requestOf({ id, body }: Message): Message | undefined {
    const request = take(this.#open, id)
    const asked = textAt(request?.body.params, 'taskId')
    if (asked !== undefined) return this.#tasks.get(asked) ?? request
    const started = textAt(body.result, 'task', 'taskId') ?? textAt(body.result, 'taskId')
    if (request && started !== undefined) this.#tasks.set(started, request)
    return request
  }

  #withhold(message: Message, cause: string): void {
    const { about, dialect } = this.screening
    const reason = `cofferdam withheld a message from ${about.server ?? 'itself'} because it could not check it: ${cause}`
    dialect.log('warn', reason)
    const error = errorFor(message.id ?? 'null', INTERNAL_ERROR, reason)
    if (isRequest(message)) this.#server.send(error)
    if (isAnswer(message)) this.client.deliver({ ...error, context: message.context })
  }
}

/** What `work` gives, at once or later, or else the message of its error. */
function orErrorMessage<T>(work: () => T | Promise<T>): T | string | Promise<T | string> {
  try {
    const outcome = work()
    return outcome instanceof Promise ? outcome.catch(messageOf) : outcome
  } catch (error) {
    return messageOf(error)
  }
}
