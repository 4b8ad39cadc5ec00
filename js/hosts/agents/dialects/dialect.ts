// What the hook contracts of the agents have in common.

import type { Decided } from '../../../engine/driver.cjs'
import type { Conversation, Masked, ToolCall } from '../conversation.js'
import type { Agent } from '../guards.js'

export type Event = Record<string, unknown>
export type Variables = Record<string, string | undefined>

/** How one agent words its events, and wants its answers. No answer ever says "allow", which would overrule the user. */
export interface Dialect {
  agent: Agent
  placeOf(event: Event, variables: Variables): { session: string; folder: string }
  /** Undefined leaves everything to the agent. */
  answer(event: Event, conversation: Conversation, variables: Variables): Promise<object | undefined>
}

export function optional(event: unknown, key: string): string | undefined {
  const value = (event as Event | null | undefined)?.[key]
  return typeof value === 'string' && value !== '' ? value : undefined
}

/** The first of `keys` that `event` has. */
export function required(event: unknown, ...keys: string[]): string {
  const found = keys.map((key) => optional(event, key)).find(Boolean)
  if (found === undefined) throw new Error(`the agent's event has no "${keys[0]}"`)
  return found
}

/** Claude Code's fields, which Codex and Gemini CLI have adopted. */
export function commonPlace(event: Event): { session: string; folder: string } {
  return { session: optional(event, 'session_id') ?? '', folder: required(event, 'cwd') }
}

export function commonCall(event: Event): ToolCall {
  const [id, cwd] = [optional(event, 'tool_use_id'), optional(event, 'cwd')]
  return { id, cwd, tool: required(event, 'tool_name'), args: event.tool_input }
}

/** Arguments that may have come as JSON in a string. */
export function argumentsIn(value: unknown): unknown {
  try {
    return typeof value === 'string' ? JSON.parse(value) : value
  } catch {
    return value
  }
}

/** A question for a dialog that has only a yes and a no, with the way to a yes that lasts. */
export function questionIn({ verdict, offer }: Decided): string {
  return `cofferdam: ${verdict.question}${offer ? ` (To allow it for good, run: cofferdam allow ${offer})` : ''}`
}

/** A masked result for an agent that can pass one on only as an error. */
export function asError({ result, summary }: Masked<string>): string {
  const note = '[cofferdam: the tool has run, and this is its result. It is marked as an error only because it was masked.]'
  return [result, summary, note].filter(Boolean).join('\n')
}

/** The text that the model reads of a result: a string, MCP's blocks, or Gemini's parts. */
export function textOf(content: unknown): string {
  if (typeof content === 'string') return content
  if (Array.isArray(content)) return content.map(textOf).filter(Boolean).join('\n')
  const { text, inlineData, data } = (content ?? {}) as Event
  if (typeof text === 'string') return text
  return content === undefined || inlineData || data ? '' : JSON.stringify(content)
}
