// Works out all that `init` would change in one file: its servers, and its share in an agent's hooks.

import { existsSync, realpathSync } from 'node:fs'
import type { AgentName } from '../paths.js'
import { type Part, partsOf } from './agents.js'
import { readText, wasCreated } from './files.js'
import { type Launcher, thisInstallation } from './launcher.js'
import { type Place, TITLES } from './places.js'
import { type Outcome, type Plan, plan } from './plan.js'

export interface Target extends Place {
  /** Whether MCP servers are looked for in it. */
  listsServers: boolean
  agent?: AgentName
  part?: Part
}

export interface Change extends Target {
  servers: Plan['servers']
  hooks?: Outcome & { label: string }
  /** Undefined where there is no such file. */
  before: string | undefined
  after: string | undefined
}

/** The files of `agents` and those at `places`, each once, however many names it has. */
export function targetsOf(agents: AgentName[], places: Place[]): Target[] {
  const targets = new Map<string, Target>()
  const add = (target: Target): void => {
    const real = existsSync(target.file) ? realpathSync(target.file) : target.file
    const known = targets.get(real)
    targets.set(real, { ...target, ...known, listsServers: target.listsServers || Boolean(known?.listsServers) })
  }
  for (const agent of agents) {
    for (const part of partsOf(agent, thisInstallation())) add({ file: part.file, client: TITLES[agent], agent, part, listsServers: false })
  }
  for (const place of places) add({ ...place, listsServers: true })
  return [...targets.values()]
}

/** With a launcher, the change that sets the guard up; without one, the change that takes it away. */
export function changeTo(target: Target, launcher: Launcher | undefined): Change {
  const { file, part, listsServers } = target
  const before = part && !existsSync(file) ? undefined : readText(file)
  const start = before ?? part?.blank ?? ''
  const { servers, text } = listsServers ? plan(start, launcher, file) : { servers: [], text: start }
  if (!part) return { ...target, servers, before, after: text }

  const edited = launcher ? part.add(text) : part.remove(text)
  const isGone = !launcher && (before === undefined || part.blank === undefined || (edited === part.blank && wasCreated(file)))
  const isGuarded = before !== undefined && part.loadsGuard(before)
  const note = launcher ? (isGuarded ? 'update for this installation' : 'add') : 'take away'
  const changed = { note, diff: part.shown.map((line) => `${launcher ? '+' : '-'} ${line}`), edits: [] }
  const outcome = edited === text ? { note: launcher ? 'already there' : 'not there' } : changed
  return { ...target, servers, hooks: { label: part.label, isGuarded, ...outcome }, before, after: isGone ? undefined : edited }
}
