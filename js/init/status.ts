// Finds out which agents and servers are guarded, from their settings as they are now.

import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { hadNoWorkspace, lastCall } from '../activity.js'
import { native } from '../engine/index.cjs'
import { messageOf } from '../log.js'
import { type AgentName, agentFolders } from '../paths.js'
import { AGENTS, isFound, OPEN } from './agents.js'
import { type Change, changeTo, type Target, targetsOf } from './change.js'
import { readText } from './files.js'
import { thisInstallation } from './launcher.js'
import { projectPlaces, TITLES, userPlaces } from './places.js'

export interface Entry {
  /** An agent's name as `--agent` takes it, or a server's as its client lists it. */
  name: string
  client: string
  guarded: boolean
  /** Why it is not guarded. */
  problems: string[]
  /** What the guard cannot cover there. */
  open: string[]
  /** In ISO 8601. */
  lastCall: string | null
}

export interface Status {
  agents: Entry[]
  servers: (Entry & { file: string })[]
}

/** The files of a project, and of the system, that can switch an agent's hooks off. */
const SWITCHED_IN: Partial<Record<AgentName, { project: string[]; system: string[] }>> = {
  claude: {
    project: ['.claude/settings.json', '.claude/settings.local.json'],
    system: ['/etc/claude-code/managed-settings.json', '/Library/Application Support/ClaudeCode/managed-settings.json'],
  },
  codex: { project: ['.codex/config.toml'], system: ['/etc/codex/requirements.toml'] },
  gemini: { project: ['.gemini/settings.json'], system: ['/etc/gemini-cli/settings.json'] },
  copilot: { project: ['.github/copilot/settings.json', '.github/copilot/settings.local.json'], system: [] },
}
const NO_WORKSPACE = 'its proxy last ran with no workspace, and so knew no value from your .env files; add "--root" and a folder after "proxy"'
const BEHIND_PROXY = ["the server's own access to files and the network"]

/** The user's agents and servers, and those of the project in the current folder. */
export function status(): Status {
  const agents = AGENTS.filter(isFound)
  const places = [...userPlaces(), ...projectPlaces('.')].filter(({ file }) => existsSync(file))
  const read = targetsOf(agents, places).map((target) => ({ target, change: tryReading(target) }))
  return {
    agents: agents.map((name) => {
      const own = read.filter(({ target }) => target.agent === name)
      const faults = own.flatMap(({ target, change }) => (typeof change === 'string' ? [change] : change.hooks?.isGuarded ? [] : [missing(target)]))
      const problems = [...new Set([...faults, ...switchesOf(name)])]
      const last = lastCall('agent', name)?.toISOString() ?? null
      return { name, client: TITLES[name], guarded: problems.length === 0, problems, open: OPEN[name], lastCall: last }
    }),
    servers: read.filter(({ target }) => target.listsServers).flatMap(({ target, change }) => serversIn(target, change)),
  }
}

/** What init would change, or else what is wrong with the file. */
function tryReading(target: Target): Change | string {
  try {
    return changeTo(target, thisInstallation())
  } catch (error) {
    return `${target.file}: ${messageOf(error)}`
  }
}

function missing({ part, agent }: Target): string {
  return `its ${part?.label} must be set up; run "cofferdam init --agent ${agent}"`
}

function serversIn({ file, client = '' }: Target, change: Change | string): Status['servers'] {
  if (typeof change === 'string') return [{ name: '(its servers)', client, file, guarded: false, problems: [change], open: [], lastCall: null }]
  return change.servers.map(({ label, note, isGuarded = false, isLeft, id }) => {
    const problem = isLeft ? note.replace('NOT GUARDED: ', '') : 'it does not start behind a working proxy; run "cofferdam init"'
    const last = (id !== undefined && lastCall('server', id)?.toISOString()) || null
    const problems = !isGuarded ? [problem] : id !== undefined && hadNoWorkspace(id) ? [NO_WORKSPACE] : []
    return { name: label, client, file, guarded: problems.length === 0, problems, open: isGuarded ? BEHIND_PROXY : [], lastCall: last }
  })
}

/** One of Codex's profiles counts only when the user picks it. */
const isInForce = (name: string): boolean => !name.startsWith('profiles.')

function switchesOf(agent: AgentName): string[] {
  const { project = [], system = [] } = SWITCHED_IN[agent] ?? {}
  const folders = [process.cwd()]
  for (let folder = process.cwd(); folder !== dirname(folder); ) folders.push((folder = dirname(folder)))
  const own = join(agentFolders()[agent], agent === 'codex' ? 'config.toml' : 'settings.json')
  const files = new Set([own, ...system, ...folders.flatMap((folder) => project.map((name) => join(folder, name)))])
  return [...files].filter((file) => existsSync(file)).flatMap((file) => {
    try {
      return native.readClientSettings(file, readText(file)).switches.filter(isInForce).map((name) => `${file} sets ${name}, which can stop its hooks`)
    } catch (error) {
      return [`${file}: ${messageOf(error)}`]
    }
  })
}
