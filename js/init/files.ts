// Reads, backs up, creates and replaces a client's configuration, which may hold secrets.

import { randomBytes } from 'node:crypto'
import * as fs from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { privateFolder, stateFolder } from '../paths.js'

/** Claude Code's file grows with use, to a few megabytes. */
const MAX_BYTES = 64 << 20
/** Lists the files and folders that init has created, which `--undo` removes once they are empty again. */
const CREATED = 'created.json'

/** The file's text, including any byte order mark. */
export function readText(file: string): string {
  const stats = fs.statSync(file)
  if (!stats.isFile()) throw new Error('this is not a regular file')
  if (stats.size > MAX_BYTES) throw new Error(`this is larger than ${MAX_BYTES >> 20} MiB`)
  const bytes = fs.readFileSync(file)
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes)
  } catch {
    throw new Error('this is not UTF-8 text; save it as UTF-8')
  }
}

/** Atomically replaces `old`, the content of the file that `link` resolves to. Returns the backup's path. */
export function replaceText(link: string, old: string, text: string): string {
  const file = fs.realpathSync(link)
  // Check first, since the rename would replace even a read-only file.
  fs.accessSync(file, fs.constants.W_OK)
  const backup = backUp(file, old)
  const { mode, uid, gid } = fs.statSync(file)
  const draft = `${file}.${unique()}.tmp`
  try {
    create(draft, text)
    const made = fs.statSync(draft)
    if (made.uid !== uid || made.gid !== gid) fs.chownSync(draft, uid, gid)
    fs.chmodSync(draft, mode)
    if (readText(file) !== old) throw new Error('another program is writing to it; close the client and run init again')
    fs.renameSync(draft, file)
  } finally {
    fs.rmSync(draft, { force: true })
  }
  return backup
}

/** Creates `file`, and the folders on the way to it. */
export function createText(file: string, text: string): void {
  const missing = [file]
  for (let folder = dirname(file); !fs.existsSync(folder); folder = dirname(folder)) missing.push(folder)
  saveCreated([...created(), ...missing])
  fs.mkdirSync(dirname(file), { recursive: true })
  create(file, text)
}

export function wasCreated(file: string): boolean {
  return created().includes(file)
}

/** Removes `file`, and those of its folders that init created and that hold nothing else. */
export function removeFile(file: string): void {
  const [paths, removed] = [created(), [file]]
  fs.rmSync(file)
  for (let folder = dirname(file); paths.includes(folder) && fs.readdirSync(folder).length === 0; folder = dirname(folder)) {
    fs.rmdirSync(folder)
    removed.push(folder)
  }
  saveCreated(paths.filter((path) => !removed.includes(path)))
}

function created(): string[] {
  const file = join(stateFolder(), CREATED)
  const { version = 1, paths = [] } = fs.existsSync(file) ? JSON.parse(readText(file)) : {}
  if (version !== 1) throw new Error(`${file} is from a later release`)
  return paths
}

function saveCreated(paths: string[]): void {
  fs.writeFileSync(join(privateFolder(), CREATED), `${JSON.stringify({ version: 1, paths })}\n`, { mode: 0o600 })
}

function backUp(file: string, text: string): string {
  const folder = privateFolder('backups')
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '')
  const backup = join(folder, `${time}-${unique()}-${basename(file).replace(/^\./, '')}`)
  create(backup, text)
  return backup
}

function create(file: string, text: string): void {
  fs.writeFileSync(file, text, { flag: 'wx', mode: 0o600, flush: true })
}

function unique(): string {
  return randomBytes(4).toString('hex')
}
