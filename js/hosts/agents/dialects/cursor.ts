// Cursor's hooks, as its documentation gives them. They cannot mask a result, and can ask only about shell and MCP calls.

import type { ToolCall } from '../conversation.js'
import { argumentsIn, commonCall, type Dialect, type Event, optional, questionIn, required } from './dialect.js'

export const cursor: Dialect = {
  agent: { name: 'cursor', profile: { cannotEditArguments: true }, cannotMask: true },

  placeOf(event, variables) {
    const [root] = Array.isArray(event.workspace_roots) ? event.workspace_roots : []
    const folder = required({ workspace_roots: root, ...variables, cwd: event.cwd }, 'workspace_roots', 'CURSOR_PROJECT_DIR', 'cwd')
    return { session: optional(event, 'conversation_id') ?? '', folder }
  },

  async answer(event, conversation) {
    const name = String(event.hook_event_name)
    if (name === 'beforeSubmitPrompt') {
      conversation.typed(optional(event, 'prompt') ?? '')
      return { continue: true }
    }
    if (name === 'postToolUse') await conversation.after(callIn(event), argumentsIn(event.tool_output))
    if (!/^(preToolUse|before(ShellExecution|MCPExecution|ReadFile))$/.test(name)) return {}
    // `preToolUse` cannot ask, and leaves that to the event that follows it for a shell or MCP call.
    const asksLater = name === 'preToolUse' && /^(Shell$|MCP:)/.test(String(event.tool_name))
    const decided = await conversation.before(callIn(event), () => asksLater || name.endsWith('Execution'))
    const { action, reason } = decided.verdict
    if (name === 'beforeReadFile' && action === 'allow') await conversation.after(callIn(event), event.content)
    if (action === 'allow' || (action === 'ask' && asksLater)) return {}
    return { permission: action, user_message: action === 'ask' ? questionIn(decided) : reason, agent_message: reason }
  },
}

function callIn(event: Event): ToolCall {
  const { hook_event_name: name, command, file_path } = event
  if (name === 'beforeShellExecution') return { tool: 'Shell', args: { command }, cwd: optional(event, 'cwd') }
  if (name === 'beforeReadFile') return { tool: 'Read', args: { file_path } }
  const { tool, ...call } = commonCall(event)
  const isMcp = name === 'beforeMCPExecution' || tool.startsWith('MCP:')
  // Only some events say which server it is, and a result must count as coming from the party that a call goes to.
  return { ...call, server: isMcp ? 'mcp' : undefined, tool: tool.replace(/^MCP:/, ''), args: argumentsIn(call.args) }
}
