// Puts the guard's questions to the user. An answer counts only if it comes back under a random name that neither the
// model nor a server has seen.

import { randomUUID } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import type { Verdict } from '../../../../index.js'
import type { Answer, Scope } from '../../../engine/index.cjs'
import { OwnRequests, Recent, take } from '../wire/link.js'
import {
  at, type Fields, idAt, isFields, isRequest, type Message, type Request, textAt, withId, withJson,
} from '../wire/message.js'
import { cancellation, capabilitiesOf, REQUEST_TOKEN, resultFor, TAKES_INPUT, versionOf } from '../wire/protocol.js'

/** What the guard asks, and for how long a yes can hold. */
export interface Question {
  verdict: Verdict & { action: 'ask' }
  scopes: Scope[]
}

export interface Parties {
  toClient(message: Message): void
  /** What came of the question about `message`. */
  decided(message: Message, question: Question, answer: Answer): void
  /** The question will get no answer, and its request needs none. */
  withdrawn(question: Question): void
  /** The question may still be answered, but no call should wait for that. */
  unattended(question: Question): void
}

/** A client of the new protocol version may never come back with its answer. */
const MAX_UNANSWERED = 256
/** A new-protocol client does not say when it gives up on a question, so other calls wait behind one only this long. */
const UNATTENDED_TIMEOUT_MS = 10_000
const STATE_PREFIX = 'cofferdam-approval-'
const KEY = 'cofferdam_approval'
const LABELS = { once: 'Allow once', session: 'Allow for this session', always: 'Always allow in this project', no: 'Do not allow' }

export class Approvals {
  readonly #own = new OwnRequests()
  /** The old protocol versions: the elicitation's id and question, by the id of the request that waits for it. */
  readonly #asking = new Map<string, { id: string; question: Question }>()
  /** The new protocol: each open question, by its `requestState`. */
  readonly #asked = new Recent<string, { request: Request; question: Question; original: Message }>(MAX_UNANSWERED)
  #capabilities: Fields = {}

  constructor(private readonly parties: Parties) {}

  /** Whether the user could be asked. `message` is what runs on a yes: the client's `original`, less any watermarks. */
  ask(message: Message, question: Question, original: Message): boolean {
    const speaksNewProtocol = versionOf(message) !== undefined
    if (!showsForms(speaksNewProtocol ? capabilitiesOf(message) : this.#capabilities)) return false
    const params = formFor(question)
    if (speaksNewProtocol) {
      if (!isRequest(message) || !TAKES_INPUT.has(message.body.method)) return false
      const requestState = STATE_PREFIX + randomUUID()
      this.#asked.set(requestState, { request: message, question, original })
      setTimeout(() => this.parties.unattended(question), UNATTENDED_TIMEOUT_MS).unref()
      const inputRequests = { [KEY]: { method: 'elicitation/create', params } }
      this.parties.toClient(resultFor(message, { resultType: 'input_required', inputRequests, requestState }))
      return true
    }
    const related = isRequest(message) ? message.id : undefined
    const request = this.#own.create('elicitation/create', params, ({ body }) => {
      take(this.#asking, related)
      this.parties.decided(message, question, answerIn(body.result, question))
    })
    if (related !== undefined) this.#asking.set(related, { id: request.id, question })
    this.parties.toClient({ ...request, related })
    return true
  }

  /** Takes the user's answers out of the client's messages. Whatever else is left is returned, to be judged. */
  sift(message: Message): Message | undefined {
    const { method, params } = message.body
    if (method === 'initialize') this.#capabilities = capabilitiesOf(message)
    if (this.#own.settle(message)) return undefined
    const state = textAt(params, 'requestState')
    if (!state?.startsWith(STATE_PREFIX) || !isRequest(message)) return message
    const asked = take(this.#asked, state)
    if (!asked || !isDeepStrictEqual(callIn(asked.original), callIn(message))) {
      if (asked) this.parties.withdrawn(asked.question)
      return withJson(withJson(message, ['params', 'requestState'], undefined), ['params', 'inputResponses'], undefined)
    }
    // What goes on is the request that the user was asked about, not the retry.
    const request = withJson(withId(asked.request, message.id), REQUEST_TOKEN, idAt(message, REQUEST_TOKEN))
    const answer = answerIn(at(params, 'inputResponses', KEY), asked.question)
    this.parties.decided({ ...request, context: message.context }, asked.question, answer)
    return undefined
  }

  /** Takes back the question about the request `id`, or every question. */
  withdraw(id?: string): void {
    for (const request of id === undefined ? this.#asking.keys() : [id]) {
      const asking = take(this.#asking, request)
      if (asking === undefined) continue
      this.#own.forget(asking.id)
      this.parties.toClient(cancellation(asking.id))
      this.parties.withdrawn(asking.question)
    }
  }

  /** Whether `message` tries again a request that was answered with a question, which nobody is looking at then. */
  isRetry(message: Message): boolean {
    const isSame = ({ original }: { original: Message }): boolean => isDeepStrictEqual(callIn(original), callIn(message))
    return textAt(message.body.params, 'requestState') !== undefined || [...this.#asked.values()].some(isSame)
  }
}

function formFor({ verdict, scopes }: Question): Fields {
  const choices = [...scopes, 'no' as const]
  const enumNames = choices.map((choice) => LABELS[choice])
  const allow = { type: 'string', title: 'Allow this?', enum: choices, enumNames, default: 'no' }
  const requestedSchema = { type: 'object', properties: { allow }, required: ['allow'] }
  return { message: verdict.question, requestedSchema }
}

function answerIn(result: unknown, { scopes }: Question): Answer {
  const action = at(result, 'action')
  if (action !== 'accept') return action === 'decline' ? 'no' : 'nobody'
  return scopes.find((scope) => at(result, 'content', 'allow') === scope) ?? 'no'
}

function showsForms({ elicitation }: Fields): boolean {
  return isFields(elicitation) && ('form' in elicitation || !('url' in elicitation))
}

function callIn({ body: { method, params } }: Message): unknown[] {
  return [method, params?.name, params?.uri, params?.arguments]
}
