import { existsSync } from 'node:fs'
import type { Layer } from '../engine/index.cjs'
import { Config } from '../hosts/mcp/config/index.js'
import { COFFERDAM } from '../hosts/mcp/dialect.js'
import { userConfigFile } from '../paths.js'

/** The strongest layer for a command that only asks the guard. Asking is not an event, and leaves nothing behind. */
export function traceless(options: Layer['options']): Layer {
  const quiet = { mode: 'enforce', audit: { enabled: false }, store: { type: 'memory' }, watchRules: false, onLeak: 'halt' }
  return { options: { ...quiet, ...options }, unsets: ['auditors', 'webhook'] }
}

/** The configuration in `file`, or else the user's own if they have one. */
export function configIn(file: string | undefined): Config | undefined {
  const own = userConfigFile()
  return file !== undefined || existsSync(own) ? new Config(file ?? own, COFFERDAM.log) : undefined
}
