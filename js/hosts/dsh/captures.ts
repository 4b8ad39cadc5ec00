// dsh copies a command's long output into a file in the temp folder before any hook runs, and leaves it there.

import { readdir, stat } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Guard } from '../../../index.js'
import { log, messageOf } from '../../log.js'
import { native } from '../../engine/index.cjs'

const PREFIX = 'dsh-subprocess-'

/** Finds this process's capture files by their names, since dsh seldom gives the path of a background job's. */
export class Captures {
  /** Whether each of dsh's capture folders is young enough to be this process's. */
  readonly #isRecent = new Map<string, boolean>()
  readonly #maskedBytes = new Map<string, number>()
  #folder: string | undefined

  constructor(private readonly guard: Guard) {}

  /** Masks what they have gained. A failure is reported and stops nothing: reading one is masked like any result. */
  async mask(): Promise<void> {
    for (const folder of this.#folder ? [this.#folder] : await this.#candidates()) {
      for (const name of await namesIn(folder, `${PREFIX}${process.pid}-`)) {
        this.#folder = folder
        await this.#maskFile(join(folder, name))
      }
    }
  }

  async #maskFile(file: string): Promise<void> {
    const found = await stat(file).catch(() => {})
    const masked = this.#maskedBytes.get(file) ?? 0
    if (!found?.isFile() || found.size === masked) return
    try {
      native.tell(this.guard, { captured: { file, masked } })
      this.#maskedBytes.set(file, found.size)
    } catch (error) {
      log(messageOf(error))
    }
  }

  async #candidates(): Promise<string[]> {
    const folders = (await namesIn(tmpdir(), PREFIX)).map((name) => join(tmpdir(), name))
    for (const folder of folders.filter((it) => !this.#isRecent.has(it))) {
      const changed = (await stat(folder).catch(() => {}))?.mtimeMs ?? 0
      this.#isRecent.set(folder, changed >= performance.timeOrigin)
    }
    return folders.filter((folder) => this.#isRecent.get(folder))
  }
}

async function namesIn(folder: string, prefix: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).filter((name) => name.startsWith(prefix))
}
