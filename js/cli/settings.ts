import { existsSync } from 'node:fs'
import { type Layer, native } from '../engine/index.cjs'
import { commandGuard, Config } from '../hosts/mcp/config/index.js'
import { COFFERDAM } from '../hosts/mcp/dialect.js'
import { log, messageOf } from '../log.js'
import { userConfigFile } from '../paths.js'

type Status = ReturnType<typeof native.hostStatus> & { masks: boolean }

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

/** What a guard that started now, in this folder, would say of its settings. Throws if none could start. */
export async function settingsInForce(user: Pick<Config, 'file' | 'layer'> | undefined = configIn(undefined)): Promise<Status> {
  const guard = commandGuard({ hasNoWorkspace: true, keepsStateAtHome: true }, traceless({ mode: undefined }), user)
  const status = { ...native.hostStatus(guard), masks: guard.sgStatus().maskResults }
  await guard.close()
  return status
}

/** Why no guard would guard, whatever is installed. Settings that are not broken may well be meant. */
export async function settingsProblem(): Promise<{ text: string; isBroken?: true } | undefined> {
  try {
    const { isWatching, masks, ignored } = await settingsInForce()
    for (const problem of ignored) log(problem)
    if (isWatching) return { text: 'the settings say mode "watch", in which nothing is stopped or masked' }
    return masks ? undefined : { text: 'the settings switch maskResults off, so secrets in results reach the model' }
  } catch (error) {
    return { text: `no guard can start: ${messageOf(error)}`, isBroken: true }
  }
}
