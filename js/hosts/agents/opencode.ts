// The opencode plugin, which runs in opencode's own process. The file that `init` writes loads this one.

import { readdirSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { Recent, take } from '../mcp/wire/link.js'
import type { Conversation, ToolCall } from './conversation.js'
import { type Agent, Guards } from './guards.js'

type Fields = Record<string, unknown>
type Hook = (input: never, output: never) => Promise<void>

interface Tool {
  tool: string
  sessionID: string
  callID: string
  args?: Fields
}

interface Result {
  output?: string
  metadata?: Fields
  /** An MCP tool's. */
  content?: object[]
  structuredContent?: unknown
}

interface Part {
  type: string
  text?: string
  /** opencode wrote it, as it does for an attached file. */
  synthetic?: boolean
  callID?: string
  tool?: string
  state?: { input?: Fields; output?: string; error?: string; metadata?: Fields }
}

const AGENT: Agent = { name: 'opencode', profile: { cannotAsk: true }, trustsPrompts: true }
const MAX_CALLS = 4096
const SPILLED_WITHIN_MS = 60_000
// opencode loads the plugin once for each folder that it has open.
const guards = new Guards()

/** opencode saves a long output twice in one folder, and names only the copy that it finished last. */
function spillsBeside(named: string): string[] {
  const changed = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? NaN
  const [folder, finished] = [dirname(named), changed(named)]
  const files = basename(folder) === 'tool-output' && finished ? readdirSync(folder).map((name) => join(folder, name)) : []
  return files.filter((file) => Math.abs(changed(file) - finished) < SPILLED_WITHIN_MS)
}

export function hooksFor({ directory }: { directory: string }): Record<string, Hook> {
  /** A subagent works for the same user on the same task, so it is in the conversation of the agent that began it. */
  const parents = new Map<string, string>()
  /** The calls whose results have not been seen, each with the arguments that the model gave. */
  const unfinished = new Recent<string, ToolCall>(MAX_CALLS)
  /** Those arguments, where real values were put in their place. opencode stores the changed ones, and shows the model. */
  const written = new Recent<string, Fields>(MAX_CALLS)
  let servers: string[] = []

  async function conversationOf(session = ''): Promise<Conversation> {
    const conversation = await guards.conversation(AGENT, parents.get(session) ?? session, directory)
    conversation.learn(process.env)
    return conversation
  }

  /** An MCP tool is named `<server>_<tool>`. */
  function callOf({ tool, callID, args }: Tool): ToolCall {
    const server = servers.find((name) => tool.startsWith(`${name.replace(/[^\w-]/g, '_')}_`))
    return { id: callID, server, tool: server ? tool.slice(server.length + 1) : tool, args }
  }

  /** Masks a part of the history. A call that has failed passes no other hook. */
  async function maskPart(conversation: Conversation, part: Part): Promise<void> {
    const { state, callID = '', tool = part.type } = part
    if (part.text) part.text = conversation.beside(tool, part.text)
    if (!state) return
    const call = state.error ? take(unfinished, callID) : undefined
    if (call) await conversation.after(call, state.error, true)
    // The model must see the arguments as it wrote them, without restored values. After a restart those are in the
    // result's metadata. Failing that, the stored ones are masked, if `beside` finds a secret in them.
    const json = JSON.stringify(state.input ?? {})
    const input = written.get(callID) ?? (state.metadata?.written as Fields | undefined) ?? (conversation.beside(tool, json) === json ? state.input : conversation.record(tool, state.input))
    const mask = (text: unknown): string | undefined => (typeof text === 'string' ? conversation.beside(tool, text) : undefined)
    // What an interrupted command had printed is sent from its metadata.
    const metadata = state.error ? { ...state.metadata, output: mask(state.metadata?.output) } : state.metadata
    part.state = { ...state, input, output: mask(state.output), error: mask(state.error), metadata }
  }

  return {
    async config({ mcp = {} }: { mcp?: object }) {
      servers = Object.keys(mcp).sort((a, b) => b.length - a.length)
    },

    async event({ event }: { event: { type: string; properties: { info?: { id: string; parentID?: string } } } }) {
      const { id = '', parentID } = (event.type.startsWith('session.') && event.properties.info) || {}
      if (parentID) parents.set(id, parents.get(parentID) ?? parentID)
    },

    async 'chat.message'({ sessionID }: { sessionID: string }, { parts }: { parts: Part[] }) {
      const conversation = await conversationOf(sessionID)
      for (const part of parts) {
        if (part.text && part.synthetic) part.text = await conversation.attached(part.text)
        else if (part.text && !parents.has(sessionID)) conversation.typed(part.text)
      }
    },

    async 'tool.execute.before'(tool: Tool, { args }: { args: Fields }) {
      const call = callOf({ ...tool, args: { ...args } })
      const { verdict } = await (await conversationOf(tool.sessionID)).before(call)
      if (verdict.action !== 'allow') throw new Error(verdict.reason)
      unfinished.set(tool.callID, call)
      if (verdict.args === undefined) return
      written.set(tool.callID, call.args as Fields)
      Object.assign(args, verdict.args)
      // opencode stores this very object.
      Object.defineProperty(args, 'toJSON', { value: () => call.args, configurable: true })
    },

    async 'tool.execute.after'(tool: Tool, result: Result | undefined) {
      if (!result) return
      const conversation = await conversationOf(tool.sessionID)
      const { output, content, structuredContent, metadata } = result
      const masked = await conversation.after(take(unfinished, tool.callID) ?? callOf(tool), { output, content, structuredContent })
      const { summary } = masked
      Object.assign(tool.args ?? {}, written.get(tool.callID))
      if (!content && typeof metadata?.outputPath === 'string') spillsBeside(metadata.outputPath).forEach((it) => conversation.spilled(it))
      if (masked.changed) Object.assign(result, masked.result)
      if (metadata) result.metadata = { ...conversation.record(tool.tool, metadata), written: written.get(tool.callID) }
      if (summary && result.content) result.content = [...result.content, { type: 'text', text: summary }]
      else if (summary) result.output += `\n${summary}`
    },

    async 'experimental.chat.messages.transform'(_input: object, { messages }: { messages: { info: Fields; parts: Part[] }[] }) {
      for (const { info, parts } of messages) {
        const conversation = await conversationOf(String(info.sessionID))
        for (const part of parts) if (info.role === 'user' || part.state) await maskPart(conversation, part)
      }
    },

    async 'experimental.chat.system.transform'({ sessionID }: { sessionID?: string }, { system }: { system: string[] }) {
      const conversation = await conversationOf(sessionID)
      system.forEach((text, index) => (system[index] = conversation.beside('system', text)))
    },
  }
}
