// Where dsh keeps what loads the guard, and its own secrets.

import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import type { Guard } from '../../../index.js'
import type { Context } from './cordis.js'
import { native } from '../../engine/index.cjs'
import { codeInPackage, PACKAGE } from '../../installation.js'

const KEY_STORE = '.credentials.yaml'
const IN_PROFILE = ['cordis.patch.yml', 'cordis.yml', 'package.json', 'pnpm-workspace.yaml']
/** Session logs hold what the user typed, and whatever was read before the guard was installed. */
const IN_HOME = ['cordis.patch.yml', KEY_STORE, '.env', 'sessions']

/** The files that the agent must not touch, since they could unload or replace the guard, or hold dsh's secrets. */
export function ownFiles(ctx: Context): string[] {
  const inHome = ctx.get('dshHomePath')
  const profile = ctx.baseUrl?.startsWith('file:') ? fileURLToPath(ctx.baseUrl) : undefined
  const code = codeInPackage()
  const inProfile = [...IN_PROFILE, ...code.map((file) => join('node_modules/cofferdam', file))]
  return [
    ...(inHome ? IN_HOME.map((file) => inHome(file)) : []),
    ...(profile ? inProfile.map((file) => join(profile, file)) : []),
    ...code.map((file) => join(PACKAGE, file)),
    ...overlays(),
  ]
}

/** dsh tells its plugins what the overlays say, but not where they are. */
function overlays(): string[] {
  const { patch = [] } = parseArgs({ options: { patch: { type: 'string', multiple: true } }, strict: false }).values
  return patch.filter((file) => typeof file === 'string').map((file) => resolve(file))
}

/** Learns dsh's provider keys, and what it gives to MCP servers. */
export function learnSecrets(ctx: Context, guard: Guard): void {
  const keyStore = ctx.get('dshHomePath')?.(KEY_STORE)
  if (keyStore) native.tell(guard, { learnKeyStore: keyStore })
  for (const { options } of ctx.get('loader')?.entries() ?? []) {
    const { env, headers } = options.config ?? {}
    if (env || headers) native.tell(guard, { learnVariables: { ...env, ...headers } })
  }
}
