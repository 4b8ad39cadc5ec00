// Claude Code's settings hooks. They stand back while its plugin runs, and serve the versions that cannot load one.

import type { Conversation, Masked, ToolCall } from '../conversation.js'
import { commonCall, commonPlace, type Dialect, optional, questionIn } from './dialect.js'

/** These tools' results hold the whole file but the model is shown none of it, so it gets no line about what was masked. */
const WRITING_TOOLS = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit']
const UNMASKED_FAILURE =
  'cofferdam ended this turn: a call failed and printed a secret, and this Claude Code lets no hook mask a failure. ' +
  'Going on sends it to the model, so use /rewind or /clear. A newer Claude Code loads the plugin, which masks failures.'

/** Masks a good result, and the file that holds the rest of a long one. */
export async function maskResult(conversation: Conversation, call: ToolCall, result: unknown): Promise<Masked<unknown>> {
  const masked = await conversation.after(call, result)
  if (call.tool === 'Bash') conversation.spilled(optional(result, 'persistedOutputPath'))
  return WRITING_TOOLS.includes(call.tool) ? { ...masked, summary: undefined } : masked
}

export const claude: Dialect = {
  agent: { name: 'claude', profile: {} },
  placeOf: commonPlace,

  async answer(event, conversation, variables) {
    const hookEventName = event.hook_event_name
    const reply = (fields: object): object => ({ hookSpecificOutput: { hookEventName, ...fields } })
    switch (hookEventName) {
      case 'UserPromptSubmit': {
        const prompt = optional(event, 'prompt')
        if (prompt && !event.agent_id && !prompt.includes('<task-notification>')) conversation.typed(prompt)
        return undefined
      }
      case 'PreToolUse': {
        // With nobody there, Claude Code would show the model the question in place of the refusal.
        const decided = await conversation.before(commonCall(event), () => variables.CLAUDE_CODE_SESSION_ATTENDED !== '0')
        const { action, reason, args: updatedInput } = decided.verdict
        if (action === 'allow') return updatedInput === undefined ? undefined : reply({ updatedInput })
        const permissionDecisionReason = action === 'ask' ? questionIn(decided) : reason
        return reply({ permissionDecision: action, permissionDecisionReason, updatedInput })
      }
      case 'PostToolUse': {
        const { result, changed, summary } = await maskResult(conversation, commonCall(event), event.tool_response)
        return changed || summary ? reply({ updatedToolOutput: changed ? result : undefined, additionalContext: summary }) : undefined
      }
      case 'PostToolUseFailure':
        if ((await conversation.after(commonCall(event), event.error, true)).changed) {
          conversation.alarm = UNMASKED_FAILURE
          conversation.report(UNMASKED_FAILURE)
        }
        return undefined
      case 'PostToolBatch': {
        const reason = conversation.alarm
        conversation.alarm = undefined
        return reason === undefined ? undefined : { decision: 'block', reason, systemMessage: reason }
      }
      default:
        return undefined
    }
  },
}
