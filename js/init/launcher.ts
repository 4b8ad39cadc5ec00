// How a client starts this installation. Both paths are absolute, since a desktop app may have hardly any PATH.

import { existsSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export interface Launcher {
  node: string
  script: string
}

/** Symlinks that survive a Node upgrade, which removes the versioned folder that `process.execPath` names. */
const STABLE_NODE_LINKS = [
  '/opt/homebrew/bin/node',
  '/home/linuxbrew/.linuxbrew/bin/node',
  '/snap/node/current/bin/node',
  '/run/current-system/sw/bin/node',
  '/usr/local/bin/node',
]

export function thisInstallation(): Launcher {
  const lasting = STABLE_NODE_LINKS.find((link) => existsSync(link) && realpathSync(link) === process.execPath)
  return { node: lasting ?? process.execPath, script: fileURLToPath(new URL('../cli/main.js', import.meta.url)) }
}

/** One of the files that serve the coding agents. */
export function agentsFile({ script }: Launcher, name: string): string {
  return join(script, '../../hosts/agents', name)
}

/** Whether this installation is in the cache of `npx` or `pnpm dlx`. */
export function isTemporary({ script }: Launcher): boolean {
  return /[\\/](_npx|dlx)[\\/]/.test(script)
}
