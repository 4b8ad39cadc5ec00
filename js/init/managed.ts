// Claude Code's administrator can list the MCP servers that may run, or may not, by their exact commands and addresses.

import { existsSync } from 'node:fs'
import { parse } from 'jsonc-parser'
import { native } from '../engine/index.cjs'

const FOLDERS: Record<string, string> = { darwin: '/Library/Application Support/ClaudeCode', win32: 'C:/Program Files/ClaudeCode' }
const FILE = `${FOLDERS[process.platform] ?? '/etc/claude-code'}/managed-settings.json`

type Listed = { serverName?: string; serverCommand?: string[]; serverUrl?: string }

/** Why the server `name` must stay as it is, if behind the proxy those lists would take it for another. */
export function managedObstacle(name: string, line: string[] | undefined, file = FILE): string | undefined {
  const settings = existsSync(file) ? parse(native.readText(file)) : undefined
  const listOf = (key: string): Listed[] | undefined => (Array.isArray(settings?.[key]) ? settings[key].filter(Boolean) : undefined)
  const [allowed, denied = []] = [listOf('allowedMcpServers'), listOf('deniedMcpServers')]
  // Once any command is listed, a server on stdio no longer passes by its name.
  const isLost = allowed && (allowed.some((it) => it.serverCommand) || !allowed.some((it) => it.serverName === name))
  const isHidden = denied.some((it) => (line ? JSON.stringify(it.serverCommand) === JSON.stringify(line) : it.serverUrl))
  if (!isLost && !isHidden) return undefined
  return `behind the proxy it would not match ${isLost ? 'allowedMcpServers' : 'deniedMcpServers'} in ${file}; Claude Code's hooks still see its calls`
}
