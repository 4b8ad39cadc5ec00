// What `init` puts into each coding agent's folder, and what stays open in that agent.

import { existsSync, realpathSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { type AgentName, agentFolders } from '../paths.js'
import { isTrusted, trustRecords, withoutTrust, withTrust } from './codex-trust.js'
import { readText } from './files.js'
import { type Hooks, isUnconditional, ownHandlers, withHooks, withoutHooks } from './hook-list.js'
import { agentsFile, type Launcher } from './launcher.js'

/** One file's share in guarding an agent. */
export interface Part {
  file: string
  label: string
  /** What to show of the change. */
  shown: string[]
  /** What the file starts as if it is missing. One that is wholly the guard's has nothing here. */
  blank?: string
  add(text: string): string
  remove(text: string): string
  /** Whether `text` loads a guard, if not this installation then one that is still there. */
  loadsGuard(text: string): boolean
}

export const AGENTS = Object.keys(agentFolders()) as AgentName[]

const NOT_RUN = 'its hooks follow the documentation, and have not been run'
export const OPEN: Record<AgentName, string[]> = {
  claude: ['--bare and --safe-mode', 'in versions that load no plugin: failed calls, @file and instruction files'],
  codex: [
    'output of a command that is still running, and what is typed into one',
    'AGENTS.md, errors of MCP servers without the proxy, and "!" commands',
    'it cannot ask, so a question is a refusal',
  ],
  gemini: ['a masked result is marked as an error', 'headless, a question is a refusal'],
  opencode: ['--pure', 'it cannot ask, so a question is a refusal'],
  cursor: ['results are not masked', NOT_RUN],
  copilot: ['results are not masked', NOT_RUN],
}

/** Longer than the hook itself waits for the resident guard. */
const TIMEOUT_SECONDS = 60
const NOT_RUNNING = 'cofferdam could not check this; the user can run "cofferdam status"'

/** Whether the agent has been used on this machine, or is on the PATH. */
export function isFound(agent: AgentName): boolean {
  const programs = (process.env.PATH ?? '').split(delimiter).filter(Boolean).map((folder) => join(folder, agent))
  // VS Code and Amazon's deployment tool each have a "copilot" too.
  return existsSync(agentFolders()[agent]) || (agent !== 'copilot' && programs.some((program) => existsSync(program)))
}

export function partsOf(agent: AgentName, launcher: Launcher): Part[] {
  const at = (name: string): string => join(agentFolders()[agent], name)
  const hook = agentsFile(launcher, 'hook.cjs')
  const posix = `${[launcher.node, hook].map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ')} ${agent}`
  const powershell = `& ${[launcher.node, hook].map((word) => `'${word.replaceAll("'", "''")}'`).join(' ')} ${agent}`
  const isWindows = process.platform === 'win32'
  const plain = isWindows ? `"${launcher.node}" "${hook}" ${agent}` : posix
  // An agent lets a call run if its hook cannot start or is killed, unless it ends with code 2 and a message.
  const closed = `${posix} || { echo '${NOT_RUNNING}' >&2; exit 2; }`

  switch (agent) {
    case 'claude': {
      const command = `[ "\${COFFERDAM_PLUGIN:-none}" = "$CLAUDE_CODE_SESSION_ID" ] || ${closed}`
      const events = ['UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'PostToolUseFailure', 'PostToolBatch']
      const handler = { type: 'command', command, timeout: TIMEOUT_SECONDS, onFailure: 'block' }
      return [hookList(at('settings.json'), { events, handler }), ...claudePlugin(at('skills/cofferdam'), launcher)]
    }
    case 'codex': {
      const handler = { type: 'command', command: plain, timeout: TIMEOUT_SECONDS, onFailure: 'block' }
      const list = hookList(at('hooks.json'), { events: ['UserPromptSubmit', 'PreToolUse', 'PostToolUse'], handler })
      return [list, codexTrust(at('config.toml'), list)]
    }
    case 'gemini': {
      const handler = { type: 'command', name: 'cofferdam', command: isWindows ? powershell : closed, timeout: TIMEOUT_SECONDS * 1000 }
      return [hookList(at('settings.json'), { events: ['BeforeAgent', 'BeforeModel', 'BeforeTool', 'AfterTool', 'AfterAgent'], handler })]
    }
    case 'opencode':
      return [opencodePlugin(at('plugins/cofferdam.js'), launcher)]
    case 'cursor': {
      const events = ['beforeSubmitPrompt', 'preToolUse', 'beforeShellExecution', 'beforeMCPExecution', 'beforeReadFile', 'postToolUse']
      const handler = { command: plain, timeout: TIMEOUT_SECONDS, failClosed: true }
      return [{ ...hookList(at('hooks.json'), { events, handler, isFlat: true }), blank: '{\n  "version": 1\n}\n' }]
    }
    case 'copilot': {
      const handlers = [{ type: 'command', bash: posix, powershell, timeoutSec: TIMEOUT_SECONDS }]
      const events = ['userPromptSubmitted', 'preToolUse', 'postToolUse', 'postToolUseFailure']
      const hooks = Object.fromEntries(events.map((event) => [event, handlers]))
      return [ownFile(at('hooks/cofferdam.json'), 'hooks', json({ version: 1, hooks }), [`${events.join(', ')}: ${posix}`])]
    }
  }
}

function hookList(file: string, hooks: Hooks): Part {
  const isServed = (text: string, event: string): boolean =>
    ownHandlers(text, event).some((it) => isUnconditional(it) && namesInstallation(text.slice(it.offset, it.offset + it.length)))
  return {
    file,
    label: 'hooks',
    shown: [`"hooks": ${hooks.events.join(', ')}`, JSON.stringify(hooks.handler)],
    blank: '{\n}\n',
    add: (text) => withHooks(text, hooks),
    remove: withoutHooks,
    loadsGuard: (text) => withHooks(text, hooks) === text || hooks.events.every((event) => isServed(text, event)),
  }
}

function codexTrust(file: string, list: Part): Part {
  const hooks = (): string => (existsSync(list.file) ? readText(list.file) : '')
  // Codex follows links only in a home that a variable names.
  const home = agentFolders().codex
  const key = process.env.CODEX_HOME && existsSync(home) ? join(realpathSync(home), 'hooks.json') : list.file
  return {
    file,
    label: 'trust in the hooks',
    shown: [`[hooks.state."${key}:…"] trusted_hash, for the guard's hooks alone`],
    blank: '',
    add: (text) => withTrust(text, trustRecords(key, list.add(hooks()))),
    remove: withoutTrust,
    loadsGuard: (text) => trustRecords(key, hooks()).every((record) => isTrusted(text, record)),
  }
}

function claudePlugin(folder: string, launcher: Launcher): Part[] {
  const paths = JSON.stringify({ node: launcher.node, hook: agentsFile(launcher, 'hook.cjs'), command: launcher.script })
  const code = readText(agentsFile(launcher, 'claude-plugin.js')).replace(/(?<=INSTALLATION = )\{.*\}/, () => paths)
  const description = 'Keeps secrets from the model, and private data from leaving'
  return [
    ownFile(join(folder, '.claude-plugin/plugin.json'), 'plugin', json({ name: 'cofferdam', description })),
    ownFile(join(folder, 'hooks/hooks.json'), 'plugin', json({ modules: ['./index.js'] })),
    ownFile(join(folder, 'hooks/index.js'), 'plugin', code),
  ]
}

/** opencode skips a plugin that fails to load, so this one then stops every call instead. */
function opencodePlugin(file: string, launcher: Launcher): Part {
  const host = agentsFile(launcher, 'opencode.js')
  const code = `// Written by "cofferdam init". "cofferdam init --undo" removes it.
export const cofferdam = async (context) => {
  try {
    return (await import(${JSON.stringify(pathToFileURL(host).href)})).hooksFor(context)
  } catch (error) {
    const stop = async () => {
      throw new Error(\`cofferdam cannot load, so nothing may run: \${error.message}\`)
    }
    return { 'tool.execute.before': stop, 'chat.message': stop }
  }
}
`
  return ownFile(file, 'plugin', code, [`loads ${host}`])
}

function ownFile(file: string, label: string, content: string, shown: string[] = []): Part {
  return { file, label, shown, add: () => content, remove: () => '', loadsGuard: (text) => text === content || namesInstallation(text) }
}

/** Whether `text` names a cofferdam, and every program that it names by a quoted absolute path is there. */
function namesInstallation(text: string): boolean {
  const paths = [...text.matchAll(/(?<=['"])(?:file:\/\/|[A-Z]:\\|\/)[^'"\n]*(?:node(?:\.exe)?|\.c?js)(?=\\?['"])/g)]
  const exists = ([path]: string[]): boolean => existsSync(path?.startsWith('file:') ? new URL(path) : (path ?? ''))
  return paths.length > 0 && paths.every(exists)
}

function json(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`
}
