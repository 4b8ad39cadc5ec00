// Keeps one guard for each agent and project, with the user's settings as they are now.

import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import type { Guard } from '../../../index.js'
import { driverOf, hostGuard, type Layer, native, type Profile } from '../../engine/index.cjs'
import { setupFiles, SHELL_DOTENV_ADVICE } from '../../installation.js'
import { type AgentName, systemConfigFile, userConfigFile } from '../../paths.js'
import { userLayer } from '../mcp/config/index.js'
import { Recent } from '../mcp/wire/link.js'
import { Conversation } from './conversation.js'

/** What an agent's hooks let the guard do. */
export interface Agent {
  name: AgentName
  profile: Pick<Profile, 'cannotAsk' | 'cannotEditArguments'>
  /** Its results are remembered, and reach the model as they are. */
  cannotMask?: boolean
  /** The agent's commands cannot send events in its sessions' names, so every prompt is the user's. */
  trustsPrompts?: boolean
}

interface Opened {
  guard: Guard
  ready: Promise<void>
  conversations: Recent<string, Conversation>
  lastUsed: number
  /** The system's and the project's settings files, and how they were when the guard read them. */
  files: string[]
  stamp: string
}

/** Past these, the guard that was used longest ago is closed, and a guard's oldest conversation is forgotten. */
const MAX_GUARDS = 32
const MAX_CONVERSATIONS = 1024

export class Guards {
  readonly #opened = new Map<Agent, Map<string, Opened>>()
  #settings: { stamp: string; options: string; layer: Layer } | undefined

  /** The conversation `session`, which is now in `folder`. It stays with the guard of the project that it began in. */
  async conversation(agent: Agent, session: string, folder: string): Promise<Conversation> {
    const layer = this.#currentSettings()
    const projects = this.#opened.get(agent) ?? new Map<string, Opened>()
    this.#opened.set(agent, projects)
    const project = projectAround(folder)
    const find = (): Opened | undefined => [...projects.values()].find((it) => it.conversations.has(session)) ?? projects.get(project)
    let opened = find()
    for (; opened && opened.stamp !== stampOf(opened.files); opened = find()) {
      for (const [name, stale] of projects) {
        if (stale !== opened) continue
        projects.delete(name)
        void stale.guard.close()
      }
    }
    if (!opened) {
      const oldest = [...projects].sort(([, a], [, b]) => b.lastUsed - a.lastUsed).slice(MAX_GUARDS - 1)
      for (const [name, { guard }] of oldest) {
        projects.delete(name)
        void guard.close()
      }
      opened = open(agent, project, layer)
      projects.set(project, opened)
    }
    opened.lastUsed = performance.now()
    native.tell(opened.guard, { addRoot: project })
    const conversation = opened.conversations.get(session) ?? new Conversation(opened.guard, agent, session, folder)
    opened.conversations.set(session, conversation)
    await opened.ready
    return conversation
  }

  /** Closes the guards that have not been used for `idleMs`. */
  async close(idleMs = -1): Promise<void> {
    const closing: Promise<void>[] = []
    for (const projects of this.#opened.values()) {
      for (const [project, { guard, lastUsed }] of projects) {
        if (performance.now() - lastUsed > idleMs && projects.delete(project)) closing.push(guard.close())
      }
    }
    await Promise.all(closing)
  }

  /** Nobody restarts a resident guard, so a change to the options closes every guard. Each follows `projects` itself. */
  #currentSettings(): Layer {
    const stamp = stampOf([userConfigFile()])
    if (this.#settings?.stamp === stamp) return this.#settings.layer
    const layer = userLayer()
    const options = JSON.stringify({ ...layer.options, projects: undefined })
    if (this.#settings?.options !== options) void this.close()
    this.#settings = { stamp, options, layer }
    return layer
  }
}

function stampOf(files: string[]): string {
  return files.map((file) => existsSync(file) && statSync(file)).map((stats) => stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`).join()
}

function open({ name, profile, cannotMask }: Agent, project: string, settings: Layer): Opened {
  const shared = { agent: name, keepsStateAtHome: true, findsWorkspaces: true, mayDecline: true, precedesProxy: true, dotenvAdvice: SHELL_DOTENV_ADVICE }
  const files = { ...setupFiles(), systemFile: systemConfigFile(), projectsFile: userConfigFile(), settingsFile: '~/.secret-guard/config.json' }
  // The user's file serves every host, so what this one cannot do is left out rather than refused.
  const unsets = [...(profile.cannotEditArguments ? ['restore', 'watermark'] : []), 'promptCanary']
  const limits = { unsets, options: cannotMask ? { maskResults: false } : {} }
  const defaults = { options: { root: project, restore: true } }
  const guard = hostGuard({}, { ...shared, ...files, ...profile }, [limits, settings, defaults])
  const { settingsFiles } = native.hostStatus(guard)
  const conversations = new Recent<string, Conversation>(MAX_CONVERSATIONS)
  return { guard, ready: driverOf(guard).ready(), conversations, lastUsed: 0, files: settingsFiles, stamp: stampOf(settingsFiles) }
}

/** The top of the checkout that holds `folder`, whose `.env` matters in every subfolder; or else `folder` itself. */
function projectAround(folder: string): string {
  for (let top = resolve(folder); top !== homedir() && top !== dirname(top); top = dirname(top)) {
    if (existsSync(join(top, '.git'))) return top
  }
  return resolve(folder)
}
