// Gemini CLI's hooks.

import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Conversation, ToolCall } from '../conversation.js'
import { asError, commonCall, commonPlace, type Dialect, type Event, optional, questionIn, textOf } from './dialect.js'

/** What Gemini CLI puts between a prompt and the files that it names with `@`. */
const ATTACHED = '--- Content from referenced files ---'
/** Gemini CLI cuts a result to this length, unless a hook has replaced it. */
const MAX_RESULT = 40_000
/** How long before a prompt's event the terminal interface may have logged it. */
const LOGGED_WITHIN_MS = 10_000

interface Request {
  messages?: { role: string; content: string }[]
}

export const gemini: Dialect = {
  agent: { name: 'gemini', profile: {} },
  placeOf: commonPlace,

  async answer(event, conversation) {
    const hookEventName = event.hook_event_name
    const reply = (fields: object): object => ({ hookSpecificOutput: { hookEventName, ...fields } })
    if (hookEventName === 'BeforeModel' || hookEventName === 'AfterAgent') hideRestored(event, conversation)
    switch (hookEventName) {
      case 'BeforeAgent': {
        const [prompt = '', ...files] = (optional(event, 'prompt') ?? '').split(ATTACHED)
        conversation.typed(prompt.trim())
        if (files.length > 0) await conversation.attached(files.join(ATTACHED))
        return undefined
      }
      case 'BeforeModel': {
        const { messages = [] } = (event.llm_request ?? {}) as Request
        const masked = messages.map((it) => (it.role === 'model' ? it : { ...it, content: conversation.beside('message', it.content) }))
        const isSame = masked.every(({ content }, index) => content === messages[index]?.content)
        return isSame ? undefined : reply({ llm_request: { ...(event.llm_request as Request), messages: masked } })
      }
      case 'BeforeTool': {
        const decided = await conversation.before(callIn(event), () => isAttended(event, conversation))
        const { action, reason, args } = decided.verdict
        const edited = args === undefined ? undefined : reply({ tool_input: args })
        if (action === 'deny') return { decision: 'deny', reason }
        return action === 'ask' ? { decision: 'ask', systemMessage: questionIn(decided), ...edited } : edited
      }
      case 'AfterTool': {
        const { llmContent, error } = (event.tool_response ?? {}) as Event
        const texts = new Set([textOf(llmContent), optional(error, 'message') ?? ''])
        const masked = await conversation.after(callIn(event), [...texts].filter(Boolean).join('\n'), Boolean(error))
        if (!masked.changed) return masked.summary ? reply({ additionalContext: masked.summary }) : undefined
        const result = shortened(masked.result)
        return { decision: 'deny', reason: error ? `${result}\n${masked.summary ?? ''}` : asError({ ...masked, result }) }
      }
      default:
        return undefined
    }
  },
}

function callIn(event: Event): ToolCall {
  const [server, tool] = ['server_name', 'tool_name'].map((key) => optional(event.mcp_context, key))
  return { ...commonCall(event), ...(server && tool && { server, tool }) }
}

/** Gemini CLI records a call with the real values that were put in, and would send those when the session is resumed. */
function hideRestored(event: Event, { restored }: Conversation): void {
  const file = optional(event, 'transcript_path')
  if (restored.size === 0 || !file || !existsSync(file)) return
  const before = readFileSync(file, 'utf8')
  const after = [...restored].reduce((text, [real, written]) => text.replaceAll(real, () => written), before)
  if (after !== before) writeFileSync(file, after)
}

/** Headless, a question waits for ever, and no event says which mode it is. But only the terminal interface logs prompts. */
function isAttended(event: Event, { promptedAt }: Conversation): boolean {
  try {
    const log = JSON.parse(readFileSync(join(optional(event, 'transcript_path') ?? '', '../../logs.json'), 'utf8')) as Event[]
    const logged = log.findLast(({ sessionId }) => sessionId === event.session_id)
    return Math.abs(promptedAt - Date.parse(String(logged?.timestamp))) < LOGGED_WITHIN_MS
  } catch {
    return false
  }
}

function shortened(text: string): string {
  const half = MAX_RESULT / 2
  return text.length > MAX_RESULT ? `${text.slice(0, half)}\n[… ${text.length - MAX_RESULT} characters left out …]\n${text.slice(-half)}` : text
}
