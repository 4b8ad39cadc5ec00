// One server's sign-in on disk, in the guard's own folder, which is private to the user and closed to the agent.

import { createHash, randomUUID } from 'node:crypto'
import { existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { StoredOAuthClientInformation, StoredOAuthTokens } from '@modelcontextprotocol/client'
import { privateFolder, stateFolder } from '../../../../paths.js'

const FORMAT = 1
/** Longer than a sign-in may take, in case the id in a lock has become another process's. */
const STALE_LOCK_MS = 10 * 60_000

export interface Stored {
  client?: StoredOAuthClientInformation
  tokens?: StoredOAuthTokens
  /** Where the browser came back to when the client was registered. */
  port?: number
}

export class StoredLogin {
  readonly #name: string

  /** The file's name is a hash, since an address may hold a key. */
  constructor(url: URL, clientId = '') {
    this.#name = `${createHash('sha256').update(`${url.href} ${clientId}`).digest('hex').slice(0, 32)}.json`
  }

  /** Read each time, since another proxy for the same server may have renewed it. */
  read(): Stored {
    const file = join(stateFolder(), 'logins', this.#name)
    if (!existsSync(file)) return {}
    let content: Stored & { version?: number }
    try {
      content = { ...JSON.parse(readFileSync(file, 'utf8')) }
    } catch {
      // A damaged file costs only a new sign-in.
      return {}
    }
    if ((content.version ?? FORMAT) > FORMAT) throw new Error(`${file} is from a later release; upgrade cofferdam, or delete it`)
    return content
  }

  update(change: Stored): void {
    const file = join(privateFolder('logins'), this.#name)
    const draft = `${file}.${randomUUID()}`
    try {
      writeFileSync(draft, `${JSON.stringify({ ...this.read(), ...change, version: FORMAT })}\n`, { mode: 0o600, flush: true })
      renameSync(draft, file)
    } finally {
      rmSync(draft, { force: true })
    }
  }

  /** Runs `work` while no other proxy does, since a refresh token may be good for one use only. */
  async exclusively(work: () => Promise<void>): Promise<void> {
    const lock = join(privateFolder('logins'), `${this.#name}.lock`)
    while (!tryLock(lock)) await sleep(100)
    await work().finally(() => rmSync(lock, { force: true }))
  }
}

/** The `lock` holds the id of its process. One that was left behind is removed, for the next try. */
function tryLock(lock: string): boolean {
  try {
    writeFileSync(lock, String(process.pid), { flag: 'wx', mode: 0o600 })
    return true
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error
  }
  try {
    process.kill(Number(readFileSync(lock, 'utf8')), 0)
    if (Date.now() - statSync(lock).mtimeMs > STALE_LOCK_MS) rmSync(lock, { force: true })
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') rmSync(lock, { force: true })
  }
  return false
}
