import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'

// statSync alone would throw on text that cannot be a path, such as a server's long argument.
export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory()
export const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile()

/** Where the commands and the coding agents' hooks keep their state. */
export function stateFolder(): string {
  return join(homedir(), '.secret-guard')
}

/** Makes a folder in the state folder, for the user alone and hidden from git. */
export function privateFolder(name = ''): string {
  const [folder, ignore] = [join(stateFolder(), name), join(stateFolder(), '.gitignore')]
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  if (!statSync(ignore, { throwIfNoEntry: false })?.size) writeFileSync(ignore, '*\n')
  return folder
}

/** The user's own configuration, which need not exist. */
export function userConfigFile(): string {
  return join(stateFolder(), 'config.json')
}

/** The administrator's configuration, which need not exist. No variable moves it, or any user could. */
export function systemConfigFile(): string {
  const folders: Record<string, string> = { darwin: '/Library/Application Support', win32: 'C:\\ProgramData' }
  return join(folders[process.platform] ?? '/etc', 'cofferdam', 'config.json')
}

export type AgentName = 'claude' | 'codex' | 'gemini' | 'opencode' | 'cursor' | 'copilot'

/** Where each coding agent keeps the user's settings. */
export function agentFolders(env = process.env, home = homedir()): Record<AgentName, string> {
  return {
    claude: resolve(env.CLAUDE_CONFIG_DIR || join(home, '.claude')),
    codex: resolve(env.CODEX_HOME || join(home, '.codex')),
    gemini: resolve(env.GEMINI_CLI_HOME || home, '.gemini'),
    opencode: resolve(env.XDG_CONFIG_HOME || join(home, '.config'), 'opencode'),
    cursor: join(home, '.cursor'),
    copilot: resolve(env.COPILOT_HOME || join(home, '.copilot')),
  }
}
