// One server's sign-in on disk, in the guard's own folder, which is private to the user and closed to the agent.

import { createHash, randomUUID } from 'node:crypto'
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { StoredOAuthClientInformation, StoredOAuthTokens } from '@modelcontextprotocol/client'
import { privateFolder, stateFolder } from '../../../../paths.js'

const FORMAT = 1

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
    writeFileSync(draft, `${JSON.stringify({ ...this.read(), ...change, version: FORMAT })}\n`, { mode: 0o600, flush: true })
    renameSync(draft, file)
  }
}
