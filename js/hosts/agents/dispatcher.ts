// Takes each event that reaches the resident guard to its agent's dialect, and to its conversation.

import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { agentFolders } from '../../paths.js'
import type { Envelope } from './address.cjs'
import { claude } from './dialects/claude.js'
import { claudePlugin } from './dialects/claude-plugin.js'
import { codex } from './dialects/codex.js'
import { copilot } from './dialects/copilot.js'
import { cursor } from './dialects/cursor.js'
import type { Dialect, Event } from './dialects/dialect.js'
import { gemini } from './dialects/gemini.js'
import { Guards } from './guards.js'

const DIALECTS = new Map(Object.entries({ claude, 'claude-plugin': claudePlugin, codex, gemini, cursor, copilot }))

export class Dispatcher {
  readonly #guards = new Guards()

  constructor(private readonly idleMs: number) {}

  /** What the hook is to print. If this throws, the hook stops the call. */
  async answer({ agent, variables }: Envelope, event: unknown): Promise<string> {
    if (typeof event !== 'object' || !event || Array.isArray(event)) throw new Error("the agent's event is not an object")
    const dialect = dialectOf(agent, event as Event)
    if (!dialect) return ''
    const { session, folder } = dialect.placeOf(event as Event, variables ?? {})
    const conversation = await this.#guards.conversation(dialect.agent, session, folder)
    conversation.learn(variables)
    const answer = await dialect.answer(event as Event, conversation, variables ?? {})
    return answer ? JSON.stringify(answer) : ''
  }

  closeIdle(): Promise<void> {
    return this.#guards.close(this.idleMs)
  }

  close(): Promise<void> {
    return this.#guards.close()
  }
}

/** Cursor and Copilot run Claude Code's hooks too. Undefined if their own hook gets the event as well. */
function dialectOf(agent: string, event: Event): Dialect | undefined {
  const dialect = DIALECTS.get(agent)
  if (!dialect) throw new Error('the hook names no agent that this version knows; run "cofferdam init" again')
  if (agent !== 'claude') return dialect
  if ('cursor_version' in event) return hasHook(agentFolders().cursor, 'hooks.json') ? undefined : cursor
  // Claude Code's own events have no time.
  if ('timestamp' in event) return hasHook(agentFolders().copilot, 'hooks/cofferdam.json') ? undefined : copilot
  return dialect
}

function hasHook(folder: string, name: string): boolean {
  const file = join(folder, name)
  return existsSync(file) && readFileSync(file, 'utf8').includes('hook.cjs')
}
