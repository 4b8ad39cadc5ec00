// Detects whether a server speaks the client's protocol version (old or new; see wire/protocol.ts). If it does,
// messages pass unchanged; if not, an adapter translates them.

import { type Client, type Connect, type End, type Link, OwnRequests } from '../wire/link.js'
import {
  type Answer, at, type Fields, isAnswer, isRequest, listAt, type Message, type Request, textAt, withId,
} from '../wire/message.js'
import {
  CAPABILITIES, capabilitiesOf, CLIENT_INFO, DISCOVER, envelopeOf, hasUnknownVersion, NEW_VERSION, OLD_VERSIONS, unsupportedVersion,
  VERSION, versionOf,
} from '../wire/protocol.js'
import type { Adapter, Ends } from './adapter.js'
import { NewServerAdapter } from './new-server.js'
import { OldServerAdapter } from './old-server.js'

/** How long to wait for `server/discover`, which some old-protocol servers on stdio never answer. */
const PROBE_MS = 3000

export class Bridge implements Link {
  readonly #own = new OwnRequests()
  readonly #ends: Ends = {
    toServer: (message) => this.#server.send(message),
    toClient: (message) => this.client.deliver(message),
  }
  #server: Link
  #adapter?: Adapter
  #isSettled = false
  /** The client's messages, queued while the server's protocol version is being detected. */
  #waiting?: Message[]
  /** Set during a probe, since some old-protocol servers exit on `server/discover` and must be restarted. */
  #onEnd?: () => void
  #timer?: NodeJS.Timeout

  constructor(
    private readonly connect: Connect,
    private readonly client: Client,
    /** By HTTP every request gets some answer, though a sign-in may take minutes first. */
    private readonly alwaysAnswers: boolean,
  ) {
    this.#server = this.#open()
  }

  send(message: Message): void {
    // A server may wait for the answer to its ping before it answers the greeting.
    if (this.#waiting && !isAnswer(message)) this.#waiting.push(message)
    else if (isRequest(message) && hasUnknownVersion(message)) this.client.deliver(unsupportedVersion(message))
    else if (message.body.method === 'initialize' && isRequest(message)) this.#initialize(message)
    else if (!this.#isSettled && versionOf(message) === NEW_VERSION) this.#probe(message)
    else if (this.#adapter) this.#adapter.fromClient(message)
    else this.#server.send(message)
  }

  close(): Promise<void> {
    this.#stopProbing()
    return this.#server.close()
  }

  #open(): Link {
    const server: Link = this.connect({
      deliver: (message) => {
        if (server !== this.#server || this.#own.settle(message)) return
        if (this.#adapter) this.#adapter.fromServer(message)
        else this.client.deliver(message)
      },
      ended: (end) => {
        if (server === this.#server) this.#ended(end)
      },
    })
    return server
  }

  #ended(end: End): void {
    const retry = this.#onEnd
    this.#stopProbing()
    if (!retry || end.needsUser) return this.client.ended(end)
    this.#server = this.#open()
    retry()
  }

  #initialize(request: Request): void {
    if (this.#adapter) {
      // The client fell back from `server/discover`. A server accepts only one `initialize`, so restart it.
      void this.#server.close()
      this.#server = this.#open()
      this.#adapter = undefined
    }
    this.#waiting = []
    const answerWith = (answer: Answer): void => {
      this.client.deliver(withId(answer, request.id))
      this.#settle()
    }
    const envelope = {
      [VERSION]: NEW_VERSION,
      [CLIENT_INFO]: at(request.body.params, 'clientInfo'),
      [CAPABILITIES]: capabilitiesOf(request),
    }
    const discover = (refusal: Answer): void =>
      this.#ask(DISCOVER, { _meta: envelope }, (answer) => {
        if (!speaksNewProtocol(answer)) return answerWith(refusal)
        const adapter = new NewServerAdapter(this.#ends, envelope, answer.body.result ?? {})
        this.client.deliver(adapter.welcome(request))
        this.#settle(adapter)
      })
    this.#server.send(this.#own.adopt(request, (answer) => (answer.body.error ? discover(answer) : answerWith(answer))))
  }

  #probe(first: Message): void {
    this.#waiting = [first]
    // The probe holds only fields that are surely well formed, or a client's mistake would make the server look like an
    // old one.
    const name = textAt(envelopeOf(first), CLIENT_INFO, 'name') ?? 'unknown'
    const clientInfo = { name, version: textAt(envelopeOf(first), CLIENT_INFO, 'version') ?? '0' }
    const envelope = { [VERSION]: NEW_VERSION, [CLIENT_INFO]: clientInfo, [CAPABILITIES]: {} }
    let isInitializing = false
    const initialize = (): void => {
      this.#stopProbing()
      if (isInitializing) return
      isInitializing = true
      const params = { protocolVersion: OLD_VERSIONS[0], capabilities: capabilitiesOf(first), clientInfo }
      this.#ask('initialize', params, ({ body: { result } }) =>
        this.#settle(result ? new OldServerAdapter(this.#ends, result) : undefined),
      )
    }
    this.#onEnd = initialize
    if (!this.alwaysAnswers) this.#timer = setTimeout(initialize, PROBE_MS)
    this.#ask(DISCOVER, { _meta: envelope }, (answer) =>
      speaksNewProtocol(answer) && !isInitializing ? this.#settle() : initialize(),
    )
  }

  #ask(method: string, params: Fields, onAnswer: (answer: Answer) => void): void {
    this.#server.send(this.#own.create(method, params, onAnswer))
  }

  #stopProbing(): void {
    clearTimeout(this.#timer)
    this.#onEnd = undefined
  }

  #settle(adapter?: Adapter): void {
    this.#stopProbing()
    const waiting = this.#waiting ?? []
    this.#waiting = undefined
    this.#adapter = adapter
    this.#isSettled = true
    for (const message of waiting) this.send(message)
  }
}

function speaksNewProtocol({ body }: Answer): boolean {
  return listAt(body.result, 'supportedVersions').includes(NEW_VERSION)
}
