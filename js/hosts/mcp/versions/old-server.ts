// Lets a new-protocol client use a server that speaks only the old protocol. Such a server asks for input in the middle
// of a call, so that call stays open while the client is told `input_required` and retries with the answers.

import { randomUUID } from 'node:crypto'
import { OwnRequests, take } from '../wire/link.js'
import {
  type Answer, at, compose, errorFor, type Fields, fieldsAt, idAt, INVALID_PARAMS, isAnswer, isFields, isRequest,
  listAt, type Message, METHOD_NOT_FOUND, rawMember, type Request, textAt, withId, withJson, withValue,
} from '../wire/message.js'
import {
  acknowledgement, cancellation, cancelledId, changedList, completion, DISCOVER, ENVELOPE, INITIALIZED, isWanted,
  LISTEN, LOG_LEVEL, NEW_VERSION, PROGRESS, PROGRESS_TOKEN, REQUEST_TOKEN, RESOURCE_NOT_FOUND, RESOURCE_UPDATED,
  REMOVED, resultFor, SERVER_INFO, subscribed, TAKES_INPUT,
} from '../wire/protocol.js'
import type { Adapter, Ends } from './adapter.js'

const INPUTS = new Set(['elicitation/create', 'sampling/createMessage', 'roots/list'])
const STATE_PREFIX = 'cofferdam-call-'
/** How long a call waits for the client to come back with its answers. */
const TIMEOUT_MS = 600_000

interface Call {
  /** Serves as the request id and progress token at the server, and as the client's `requestState`. */
  id: string
  /** The client's open request; undefined between `input_required` and the client's retry. */
  request?: Request
  /** The server's answer, if it came meanwhile. */
  answer?: Answer
  timer?: NodeJS.Timeout
}

export class OldServerAdapter implements Adapter {
  readonly #own = new OwnRequests()
  readonly #calls = new Map<string, Call>()
  /** The server's open requests by their key in `inputRequests`, each with the call that carries it. */
  readonly #questions = new Map<string, { request: Request; call?: Call }>()
  readonly #filters = new Map<string, Fields>()
  #level: unknown

  constructor(
    private readonly ends: Ends,
    private readonly initialized: Fields,
  ) {
    ends.toServer(compose({ method: INITIALIZED }))
  }

  fromClient(message: Message): void {
    if (!isRequest(message)) return this.#cancel(cancelledId(message))
    const { method, params } = message.body
    const state = textAt(params, 'requestState')
    if (method === DISCOVER) this.ends.toClient(resultFor(message, this.#discovered()))
    else if (REMOVED.has(method)) this.ends.toClient(errorFor(message.id, METHOD_NOT_FOUND, 'Method not found'))
    else if (method === LISTEN) this.#listen(message)
    else if (state?.startsWith(STATE_PREFIX)) this.#resume(message, this.#calls.get(JSON.stringify(state)))
    else this.#begin(message)
  }

  fromServer(message: Message): void {
    if (this.#own.settle(message)) return
    if (isRequest(message)) return this.#asked(message)
    if (!isAnswer(message)) return this.#notify(message)
    const call = this.#calls.get(message.id)
    if (call) this.#advance(Object.assign(call, { answer: message }))
  }

  #discovered(): Fields {
    const { capabilities, instructions, serverInfo } = this.initialized
    // The old protocol's tasks have no counterpart in the new one.
    const offered = { ...fieldsAt(capabilities), tasks: undefined }
    const meta = { [SERVER_INFO]: serverInfo }
    return { supportedVersions: [NEW_VERSION], capabilities: offered, instructions, _meta: meta }
  }

  #begin(request: Request): void {
    const meta = fieldsAt(request.body.params, '_meta')
    const level = meta[LOG_LEVEL]
    if (level !== undefined && level !== this.#level)
      this.ends.toServer(this.#own.create('logging/setLevel', { level }))
    this.#level = level ?? this.#level
    const name = STATE_PREFIX + randomUUID()
    const call: Call = { id: JSON.stringify(name), request }
    this.#calls.set(call.id, call)
    const rest = Object.entries(meta).flatMap(([key, value]) =>
      ENVELOPE.includes(key) ? [] : [[key, key === 'progressToken' ? name : value]],
    )
    this.ends.toServer(withId(withValue(request, ['params', '_meta'], Object.fromEntries(rest)), call.id))
    this.#advance(call)
  }

  #resume(request: Request, call: Call | undefined): void {
    const problem = 'this requestState is unknown or has expired; make the call anew'
    if (!call || call.request) return this.ends.toClient(errorFor(request.id, INVALID_PARAMS, problem))
    clearTimeout(call.timer)
    call.request = request
    for (const [key, question] of this.#questions) {
      const response = question.call === call ? rawMember(request.raw, ['params', 'inputResponses', key]) : null
      if (response === null) continue
      this.#questions.delete(key)
      this.ends.toServer(withJson(compose({ result: {} }, question.request.id), ['result'], response))
    }
    this.#advance(call)
  }

  /** Sends the client what is ready for `call`: the answer, or else the questions that no other call has claimed.  */
  #advance(call: Call): void {
    const { request, answer } = call
    if (!request) return
    if (answer) {
      this.#forget(call)
      return this.ends.toClient(withId(inNewShape(answer, request.body.method), request.id))
    }
    if (!TAKES_INPUT.has(request.body.method)) return
    const questions = [...this.#questions].filter(([, question]) => (question.call ??= call) === call)
    if (questions.length === 0) return
    const inputs = questions.map(([key, question]) => {
      const { raw, body } = question.request
      return `"${key}":{"method":"${body.method}","params":${rawMember(raw, ['params']) ?? '{}'}}`
    })
    call.request = undefined
    call.timer = setTimeout(() => this.#abandon(call), TIMEOUT_MS).unref()
    const result = resultFor(request, { resultType: 'input_required', requestState: JSON.parse(call.id) })
    this.ends.toClient(withJson(result, ['result', 'inputRequests'], `{${inputs.join(',')}}`))
  }

  #asked(request: Request): void {
    const { method } = request.body
    if (method === 'ping') return this.ends.toServer(resultFor(request, {}))
    if (!INPUTS.has(method)) return this.ends.toServer(errorFor(request.id, METHOD_NOT_FOUND, 'Method not found'))
    // Over stdio nothing says which call is asking, so the latest open call claims it, or else the next call.
    const call = this.#calls.get(request.related ?? '')
    this.#questions.set(randomUUID(), { request, call })
    for (const candidate of call ? [call] : [...this.#calls.values()].reverse()) this.#advance(candidate)
  }

  #notify(message: Message): void {
    const { method } = message.body
    const cancelled = cancelledId(message)
    if (cancelled !== undefined) {
      for (const [key, { request }] of this.#questions) if (request.id === cancelled) this.#questions.delete(key)
    } else if (method === PROGRESS) {
      const request = this.#calls.get(idAt(message, PROGRESS_TOKEN) ?? '')?.request
      const token = request && idAt(request, REQUEST_TOKEN)
      if (token) this.ends.toClient({ ...withJson(message, PROGRESS_TOKEN, token), related: request.id })
    } else if (method === RESOURCE_UPDATED || changedList(method)) {
      for (const [id, filter] of this.#filters)
        if (isWanted(filter, message)) this.ends.toClient(subscribed(message, id))
    } else {
      this.ends.toClient({ ...message, related: this.#calls.get(message.related ?? '')?.request?.id })
    }
  }

  #listen({ id, body }: Request): void {
    const filter = fieldsAt(body.params, 'notifications')
    this.#tell('resources/subscribe', filter)
    this.#filters.set(id, filter)
    this.ends.toClient(acknowledgement(id, filter))
  }

  /** Tells the server about the resources in `filter` that no other subscription has. */
  #tell(method: string, filter: Fields | undefined): void {
    const others = new Set([...this.#filters.values()].flatMap((other) => listAt(other, 'resourceSubscriptions')))
    for (const uri of listAt(filter, 'resourceSubscriptions')) {
      if (!others.has(uri)) this.ends.toServer(this.#own.create(method, { uri }))
    }
  }

  #cancel(id: string | undefined): void {
    if (id === undefined) return
    this.#tell('resources/unsubscribe', take(this.#filters, id))
    for (const call of this.#calls.values()) if (call.request?.id === id) this.#abandon(call)
  }

  #abandon(call: Call): void {
    this.#forget(call)
    this.ends.toServer(cancellation(call.id))
  }

  #forget(call: Call): void {
    this.#calls.delete(call.id)
    for (const question of this.#questions.values()) if (question.call === call) question.call = undefined
  }
}

function inNewShape(answer: Answer, method: string): Answer {
  const { result, error } = answer.body
  if (at(error, 'code') === RESOURCE_NOT_FOUND) return withValue(answer, ['error', 'code'], INVALID_PARAMS)
  if (!isFields(result)) return answer
  const required = Object.entries(completion(method))
  return required.reduce((shaped, [key, value]) => withValue(shaped, ['result', key], value), answer)
}
