// When the guard last saw a call from each agent and to each server, and which proxies had no workspace, for `cofferdam status`.

import { createHash } from 'node:crypto'
import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { privateFolder, stateFolder } from './paths.js'

type Kind = 'agent' | 'server'

/** A busy guard writes no more often than this. */
const RESOLUTION_MS = 5000
const lastWritten = new Map<string, number>()

/** The file whose modification time records the event. Its name is a hash, since a server's name may be any text. */
function fileOf(kind: Kind | 'no-workspace', name: string): string {
  return join(stateFolder(), 'activity', `${kind}-${createHash('sha256').update(name).digest('hex').slice(0, 16)}`)
}

function mark(file: string, isSet = true): void {
  try {
    if (!isSet) return rmSync(file, { force: true })
    privateFolder('activity')
    writeFileSync(file, '{"version":1}\n', { mode: 0o600 })
  } catch {
    // The guard itself reports a folder that it cannot write to, and `status` then says that it has seen no call.
  }
}

/** Records a call, unless one was recorded within `RESOLUTION_MS`. Returns whether it did. */
export function noteCall(kind: Kind, name: string): boolean {
  if (performance.now() - (lastWritten.get(kind + name) ?? -Infinity) < RESOLUTION_MS) return false
  lastWritten.set(kind + name, performance.now())
  mark(fileOf(kind, name))
  return true
}

export function noteWorkspace(server: string, hasOne: boolean): void {
  mark(fileOf('no-workspace', server), !hasOne)
}

export function hadNoWorkspace(server: string): boolean {
  return existsSync(fileOf('no-workspace', server))
}

export function lastCall(kind: Kind, name: string): Date | undefined {
  return statSync(fileOf(kind, name), { throwIfNoEntry: false })?.mtime
}
