// The hooks of Copilot CLI and of Copilot in VS Code, as their documentation gives them. The command line names its
// fields in camel case, and VS Code as Claude Code does.

import type { ToolCall } from '../conversation.js'
import { argumentsIn, type Dialect, type Event, optional, questionIn, required } from './dialect.js'

export const copilot: Dialect = {
  agent: { name: 'copilot', profile: { cannotEditArguments: true }, cannotMask: true },

  placeOf(event) {
    return { session: optional(event, 'sessionId') ?? optional(event, 'session_id') ?? '', folder: required(event, 'cwd') }
  },

  /** The command line's events have no name, so they are told apart by their fields. */
  async answer(event, conversation) {
    const result = event.toolResult ?? event.tool_result ?? event.tool_response ?? event.error
    if (typeof event.prompt === 'string') conversation.typed(event.prompt)
    if (!(event.toolName ?? event.tool_name)) return undefined
    if (result !== undefined) return void (await conversation.after(callIn(event), result, 'error' in event))
    const decided = await conversation.before(callIn(event))
    const { action, reason } = decided.verdict
    if (action === 'allow') return undefined
    const decision = { permissionDecision: action, permissionDecisionReason: action === 'ask' ? questionIn(decided) : reason }
    return { ...decision, hookSpecificOutput: { hookEventName: 'PreToolUse', ...decision } }
  },
}

function callIn(event: Event): ToolCall {
  const args = argumentsIn(event.toolArgs ?? event.tool_input)
  return { id: optional(event, 'tool_use_id'), tool: required(event, 'toolName', 'tool_name'), args, cwd: optional(event, 'cwd') }
}
