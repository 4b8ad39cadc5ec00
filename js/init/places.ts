// Where MCP clients keep the configuration files that list their servers.

import { readdirSync } from 'node:fs'
import { homedir } from 'node:os'
import path from 'node:path'
import { type AgentName, agentFolders } from '../paths.js'

export interface Place {
  file: string
  /** Absent for a file that the user named. */
  client?: string
}

/** The `client` of each coding agent's files. */
export const TITLES: Record<AgentName, string> = {
  claude: 'Claude Code',
  codex: 'Codex',
  gemini: 'Gemini CLI',
  opencode: 'opencode',
  cursor: 'Cursor',
  copilot: 'Copilot',
}

const PROJECT_FILES = [
  ['Claude Code', '.mcp.json'],
  ['Cursor', '.cursor/mcp.json'],
  ['VS Code', '.vscode/mcp.json'],
  ['Codex', '.codex/config.toml'],
  ['Gemini CLI', '.gemini/settings.json'],
] as const

/** The files that a project may have, and that its team may share. */
export function projectPlaces(folder: string): Place[] {
  return PROJECT_FILES.map(([client, name]) => ({ client, file: path.resolve(folder, name) }))
}

export function isShared(file: string): boolean {
  const folders = [path.dirname(file), path.dirname(path.dirname(file))].filter((folder) => folder !== homedir())
  return folders.flatMap(projectPlaces).some((place) => place.file === file)
}

/** The files that the user may have. */
export function userPlaces(platform = process.platform, env = process.env, home = homedir()): Place[] {
  const settingsOn: Record<string, string> = {
    win32: env.APPDATA || path.join(home, 'AppData/Roaming'),
    darwin: path.join(home, 'Library/Application Support'),
  }
  const settings = settingsOn[platform] ?? (env.XDG_CONFIG_HOME || path.join(home, '.config'))
  // Windows gives the packaged Claude Desktop an AppData of its own.
  const packages = path.join(env.LOCALAPPDATA || path.join(home, 'AppData/Local'), 'Packages')
  const packaged = (platform === 'win32' ? children(packages) : [])
    .filter((folder) => path.basename(folder).startsWith('Claude_'))
    .map((folder) => path.join(folder, 'LocalCache/Roaming'))
  const editors = [path.join(settings, 'Code'), path.join(settings, 'Code - Insiders'), path.join(home, '.vscode-server/data')]
  const users = editors.map((folder) => path.join(folder, 'User'))
  const profiles = users.flatMap((folder) => [folder, ...children(path.join(folder, 'profiles'))])
  const agents = agentFolders(env, home)
  const each = (client: string, folders: string[], name: string): Place[] =>
    folders.map((folder) => ({ client, file: path.resolve(folder, name) }))
  return [
    ...each('Claude Desktop', [settings, ...packaged], 'Claude/claude_desktop_config.json'),
    ...each('Claude Code', [env.CLAUDE_CONFIG_DIR || home], '.claude.json'),
    ...each('Cursor', [home], '.cursor/mcp.json'),
    ...each('VS Code', profiles, 'mcp.json'),
    ...each('Copilot', [agents.copilot], 'mcp-config.json'),
    ...each('Codex', [agents.codex], 'config.toml'),
    ...each('Gemini CLI', [agents.gemini], 'settings.json'),
    ...each('Windsurf', [home], '.codeium/windsurf/mcp_config.json'),
  ]
}

function children(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => path.join(folder, name))
  } catch {
    return []
  }
}
