// Codex's hooks. Codex takes new arguments only with an "allow", and runs a call that a hook wants asked about.

import { asError, commonCall, commonPlace, type Dialect, type Event, optional, textOf } from './dialect.js'

export const codex: Dialect = {
  agent: { name: 'codex', profile: { cannotAsk: true, cannotEditArguments: true } },
  placeOf: commonPlace,

  async answer(event, conversation) {
    const hookEventName = event.hook_event_name
    if (hookEventName === 'UserPromptSubmit' && !event.agent_id) conversation.typed(optional(event, 'prompt') ?? '')
    if (hookEventName === 'PreToolUse') {
      const { action, reason } = (await conversation.before(commonCall(event))).verdict
      if (action === 'allow') return undefined
      return { hookSpecificOutput: { hookEventName, permissionDecision: 'deny', permissionDecisionReason: reason } }
    }
    if (hookEventName !== 'PostToolUse') return undefined
    const { result, changed, summary } = await conversation.after(commonCall(event), event.tool_response)
    if (!changed) return summary ? { hookSpecificOutput: { hookEventName, additionalContext: summary } } : undefined
    const { content, structuredContent } = result as Event
    const text = content ? textOf(content) || textOf(structuredContent) : textOf(result)
    return { decision: 'block', reason: asError({ result: text, changed, summary }) }
  },
}
