// When the guard last saw a call from each agent, and to each server, for `cofferdam status`.

import { createHash } from 'node:crypto'
import { mkdirSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { stateFolder } from './paths.js'

type Kind = 'agent' | 'server'

/** A busy guard writes no more often than this. */
const RESOLUTION_MS = 5000
const lastWritten = new Map<string, number>()

/** The time is that of the file. Its name is a hash, since a server's may be any text. */
function fileOf(kind: Kind, name: string): string {
  return join(stateFolder(), 'activity', `${kind}-${createHash('sha256').update(name).digest('hex').slice(0, 16)}`)
}

export function noteCall(kind: Kind, name: string): void {
  if (performance.now() - (lastWritten.get(kind + name) ?? -Infinity) < RESOLUTION_MS) return
  lastWritten.set(kind + name, performance.now())
  try {
    mkdirSync(dirname(fileOf(kind, name)), { recursive: true, mode: 0o700 })
    writeFileSync(fileOf(kind, name), '{"version":1}\n', { mode: 0o600 })
  } catch {
    // The guard itself reports a folder that it cannot write to, and `status` then says that it has seen no call.
  }
}

export function lastCall(kind: Kind, name: string): Date | undefined {
  return statSync(fileOf(kind, name), { throwIfNoEntry: false })?.mtime
}
