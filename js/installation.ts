// The files that this installation depends on, which the agent must not change.

import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Profile } from './engine/index.cjs'
import { userPlaces } from './init/places.js'
import { agentFolders } from './paths.js'

export const PACKAGE = fileURLToPath(new URL('..', import.meta.url))
export const SHELL_DOTENV_ADVICE =
  'In a shell, "cofferdam env view FILE" shows its names and plain settings, and "cofferdam env set FILE KEY=VALUE" ' +
  'changes one value.'

/** The names of the package's code. The rest of it may be a checkout that the agent works on. */
export function codeInPackage(): string[] {
  return readdirSync(PACKAGE).filter((file) => /^(dist|binding\.cjs|package\.json|cordis\.patch\.yml|.*\.node)$/.test(file))
}

/** The core knows these files in their usual places. A variable or a link can put them elsewhere. */
export function setupFiles(): Pick<Profile, 'loaderFiles' | 'clientFiles'> {
  const { claude, codex, opencode, cursor, copilot } = agentFolders()
  const plugins = [join(claude, 'skills/cofferdam'), join(opencode, 'plugins/cofferdam.js'), join(copilot, 'hooks/cofferdam.json')]
  const hooks = [join(claude, 'settings.json'), join(codex, 'hooks.json'), join(cursor, 'hooks.json')]
  return {
    loaderFiles: [...codeInPackage().map((name) => join(PACKAGE, name)), ...plugins].map(withLinksFollowed),
    clientFiles: [...userPlaces().map(({ file }) => file), ...hooks].map(withLinksFollowed),
  }
}

function withLinksFollowed(path: string): string {
  return existsSync(path) || path === dirname(path) ? realpathSync(path) : join(withLinksFollowed(dirname(path)), basename(path))
}
