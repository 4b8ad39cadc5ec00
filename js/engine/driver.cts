// The one loop that takes a call from any host to its verdict. The core says what it needs, and in which order.

import type { Answer, Call, Guard, Judged, Need, Reply, Request, Source, Verdict } from '../../binding.cjs'
import native = require('./addon.cjs')
import { Alerts } from './alerts.cjs'
import { Auditors } from './auditors.cjs'
import { Store } from './store.cjs'

export type Decided = Judged & { verdict: Verdict }
/** A value, or a promise of one. Most calls wait for nothing, and are spared the promise. */
type Soon<T> = T | Promise<T>

export class Driver {
  /** Called after each verdict, for a host that sends its own alerts. */
  onVerdict?: () => void
  /** For each question that calls may wait behind, what lets them go on. */
  readonly #open = new Map<string, (() => void)[]>()
  readonly #store: Store | undefined
  #alerts: Alerts | undefined
  #auditors: Auditors | undefined
  #closed: Promise<void> | undefined

  constructor(
    private readonly guard: Guard,
    private readonly closeCore: () => unknown,
  ) {
    const { sharedStore } = native.hostStatus(guard)
    if (sharedStore) this.#store = new Store(guard, sharedStore)
  }

  /** Journals the start and connects a shared store. Rejects if that is set up wrongly; one that is down only stops remote calls. */
  async ready(): Promise<void> {
    native.tell(this.guard, 'started')
    const error = await this.#store?.exchange()
    if (error && 'code' in error && error.code === 'ERR_COFFERDAM_CONFIG') throw error
  }

  /**
   * Judges `call`, or else a JSON-RPC `message`, of which `call` gives the server and the session. Never rejects.
   * With `mayWait`, a call waits behind an open question about the same thing, so the host must `answer` every one.
   */
  judge(call: Partial<Call>, message?: Buffer, mayWait = false): Soon<Decided> {
    const step = (progress?: unknown, replies?: Reply[]): Soon<Decided> => {
      const next = (): Soon<Decided> => then(inTurn(message, () => native.judge(this.guard, call, message, mayWait, progress, replies)), follow)
      // While the guard closes, its core is still open, and would judge without the store and the auditors.
      return this.#closed ? this.#closed.then(next) : next()
    }
    const follow = (judged: Judged | null): Soon<Decided> => {
      if (judged?.need) return this.#meet(judged.need).then((replies) => step(judged.progress, replies))
      for (const request of judged?.alerts ?? []) this.alert(request)
      if (mayWait && judged?.verdict?.action === 'ask') this.#open.set(judged.verdict.id, [])
      this.onVerdict?.()
      return { ...judged, verdict: judged?.verdict ?? { action: 'allow' } }
    }
    return step()
  }

  async #meet(need: Need): Promise<Reply[] | undefined> {
    if (need.type === 'post') return (this.#auditors ??= new Auditors()).ask(need.requests)
    if (need.type === 'syncStore') await this.#store?.exchange()
    if (need.type === 'answer') {
      await new Promise<void>((goOn) => {
        const waiting = this.#open.get(need.id)
        if (waiting) waiting.push(goOn)
        else goOn()
      })
    }
    return undefined
  }

  /** Passes on what came of the question `id`. Throws if it is no longer open. */
  answer(id: string, answer: Answer): void {
    try {
      this.alert(native.tell(this.guard, { answered: { id, answer } }))
    } finally {
      this.release(id)
    }
  }

  /** Posts `request` to the webhook, off the path of any call. */
  alert(request: Request | null): void {
    if (request) (this.#alerts ??= new Alerts(this.guard)).send(request)
  }

  /** Lets the calls behind the question `id` go on, even if it is still open. */
  release(id: string): void {
    for (const goOn of this.#open.get(id) ?? []) goOn()
    this.#open.delete(id)
  }

  /** `Guard.inspect`, in the folder and the session of `call`. */
  inspect(call: Call): object {
    return Reflect.apply(this.guard.inspect, this.guard, [call.tool, call.args, call])
  }

  /** Masks what came of `call`. On an error, withhold it. */
  mask<T>(call: Call, value: T, source?: Source): Soon<ReturnType<typeof native.mask<T>>> {
    return this.#share(native.mask(this.guard, call, value, source))
  }

  /** The masked form of a message on its way to the model, or null if it stays as it is. On an error, withhold it. */
  maskMessage(about: Partial<Call>, message: Buffer, request?: Buffer): Soon<Buffer | null> {
    return then(inTurn(message, () => native.maskMessage(this.guard, about, message, request)), (masked) => this.#share(masked))
  }

  /** Holds a result back until the other replicas can know of it. In an outage, local work goes on. */
  #share<T>(masked: T): Soon<T> {
    return this.#store && !this.#store.isDown ? this.#store.exchange().then(() => masked) : masked
  }

  close(): Promise<void> {
    return (this.#closed ??= this.#close())
  }

  async #close(): Promise<void> {
    this.#auditors?.close()
    for (const id of this.#open.keys()) this.release(id)
    if (this.#store || this.#alerts) await Promise.all([this.#store?.close(), this.#alerts?.close()])
    this.closeCore()
  }
}

/** Checking a message takes many times its size in memory, so the process checks those of this size one at a time. */
const HUGE_BYTES = 4 << 20
let lastHuge: Promise<unknown> = Promise.resolve()

function inTurn<T>(message: Buffer | undefined, check: () => Soon<T>): Soon<T> {
  if (!message || message.length < HUGE_BYTES) return check()
  const checked = lastHuge.then(check)
  lastHuge = checked.then(() => {}, () => {})
  return checked
}

function then<T, U>(value: Soon<T>, next: (value: T) => Soon<U>): Soon<U> {
  return value instanceof Promise ? value.then(next) : next(value)
}
