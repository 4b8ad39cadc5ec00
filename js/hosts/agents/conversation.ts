// One session of a coding agent, in the terms that all their hooks share: a prompt, a call, its result, other text.

import type { Call, Guard } from '../../../index.js'
import { noteCall } from '../../activity.js'
import type { Decided } from '../../engine/driver.cjs'
import { type Answer, driverOf, native } from '../../engine/index.cjs'
import { messageOf } from '../../log.js'
import { Recent, take } from '../mcp/wire/link.js'
import type { Agent } from './guards.js'

/** A call, with the id by which its result finds it. An agent that gives none has it found by its arguments. */
export type ToolCall = Omit<Call, 'session'> & { id?: string }

export interface Masked<T> {
  result: T
  changed: boolean
  summary?: string
}

interface Running {
  call: Call
  /** The question that the agent's own dialog shows. */
  question?: string
  /** How many prompts there had been when it began. */
  prompts: number
}

const MAX_RUNNING = 256
const MAX_REMEMBERED = 4096

export class Conversation {
  /** When the last prompt came. */
  promptedAt = 0
  /** Why the turn must end before the next request to the model, where a result could not be masked. */
  alarm: string | undefined
  /** Each argument that got a real value, as a JSON string, and what the model had written there. */
  readonly restored = new Recent<string, string>(MAX_RUNNING)
  readonly #running = new Recent<string, Running>(MAX_RUNNING)
  /** Some agents show the whole history before each request, and each text in it must be masked the same way each time. */
  readonly #maskedTexts = new Recent<string, string>(MAX_REMEMBERED)
  /** For each prompt, its text if it holds a secret. A key that the user pastes is one that they mean the agent to have. */
  readonly #prompts: (string | undefined)[] = []
  #variables: string | undefined

  constructor(
    private readonly guard: Guard,
    private readonly agent: Agent,
    private readonly session: string,
    private readonly folder: string,
  ) {}

  /** Learns the secrets in the agent's environment. An event may leave that out only if an earlier one had it. */
  learn(variables: Record<string, string | undefined> | undefined): void {
    const text = variables ? JSON.stringify(variables) : this.#variables
    if (text === undefined) throw new Error("the agent's environment is not known yet")
    if (text !== this.#variables) native.tell(this.guard, { learnVariables: { ...variables } })
    this.#variables = text
  }

  typed(prompt: string): void {
    this.guard.notePrompt(prompt, this.session)
    this.#prompts.push(this.guard.scrub(prompt).findings.length > 0 ? prompt : undefined)
    this.promptedAt = Date.now()
  }

  /** Judges a call. Unless the host `canAsk`, a question becomes a refusal. Else a result counts as a yes, for once. */
  async before({ id, ...described }: ToolCall, canAsk: () => boolean = () => true): Promise<Decided> {
    noteCall('agent', this.agent.name)
    const call = this.#callOf(described)
    const decided = await driverOf(this.guard).judge(call)
    const { verdict } = decided
    if (verdict.action === 'ask' && !canAsk()) {
      this.answer(verdict.id, 'nobody')
      return { verdict: { action: 'deny', rule: verdict.rule, reason: verdict.reason } }
    }
    const [written, real] = verdict.args === undefined ? [[], []] : [stringsIn(call.args), stringsIn(verdict.args)]
    for (const [index, text] of real.entries()) {
      if (text !== written[index]) this.restored.set(text, written[index] ?? '""')
    }
    const running = { call, question: verdict.id, prompts: this.#prompts.length }
    if (verdict.action !== 'deny') this.#running.set(id ?? keyOf({ ...call, args: verdict.args ?? call.args }), running)
    return decided
  }

  /** Passes on what came of a question that the host has put to the user itself. */
  answer(question: string, answer: Answer): void {
    for (const running of this.#running.values()) if (running.question === question) running.question = undefined
    driverOf(this.guard).answer(question, answer)
  }

  /** Masks and remembers what came of a call. On an error, withhold it. */
  async after<T>({ id, ...described }: ToolCall, value: T, hasFailed = false): Promise<Masked<T>> {
    const running = take(this.#running, id ?? keyOf(described))
    if (running?.question) driverOf(this.guard).answer(running.question, 'once')
    // A command can pose as the prompt's hook, so what came while one ran is not taken for the user's word.
    const count = running && this.agent.trustsPrompts !== true ? this.#prompts.splice(running.prompts).length : 0
    if (count > 0) native.tell(this.guard, { retractPrompts: { session: this.session, count } })
    return driverOf(this.guard).mask(running?.call ?? this.#callOf(described), value, hasFailed ? 'failure' : 'result')
  }

  /** Masks and remembers a file that the user has attached to a prompt. */
  async attached(text: string): Promise<string> {
    return (await driverOf(this.guard).mask(this.#callOf({ tool: 'read', args: {} }), text, 'result')).result
  }

  /** Masks a `text` that reaches the model from `source` past the tool hooks, except for what the user typed. */
  beside(source: string, text: string): string {
    const masked = this.#maskedTexts.get(text) ?? this.#maskAround(this.#callOf({ tool: source, args: null }), text)
    this.#maskedTexts.set(text, masked)
    return masked
  }

  /** Masks each string in a `value` that the model does not read, but that the agent stores. */
  record<T>(source: string, value: T): T {
    return native.mask(this.guard, this.#callOf({ tool: source, args: null }), value, 'beside').result
  }

  /** Masks the file that holds the whole of a long output. A failure stops nothing: reading it is masked too. */
  spilled(file: unknown): void {
    try {
      if (typeof file === 'string') native.tell(this.guard, { captured: { file, masked: 0 } })
    } catch (error) {
      this.report(messageOf(error))
    }
  }

  /** Journals something that the guard could not do. */
  report(message: string): void {
    native.tell(this.guard, { failed: message })
  }

  #maskAround(call: Call, text: string): string {
    const prompt = this.#prompts.find((it) => it && text.includes(it))
    if (prompt) return text.split(prompt).map((rest) => this.#maskAround(call, rest)).join(prompt)
    return native.mask(this.guard, call, text, 'beside').result
  }

  #callOf(described: Omit<Call, 'session'>): Call {
    return { ...described, cwd: described.cwd ?? this.folder, session: this.session }
  }
}

/** Each string in `value`, as JSON. */
function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [JSON.stringify(value)]
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : []
}

/** An agent may put the arguments in another order once it has changed them. */
function keyOf({ server, tool, args }: Omit<Call, 'session'>): string {
  return JSON.stringify([server, tool, Object.entries(args ?? {}).sort()])
}
