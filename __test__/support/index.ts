import { spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { onTestFinished, vi } from 'vitest'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))
export const CLI = join(ROOT, 'dist/cli/main.js')

/** Random letters and digits, with a capital, a small letter and a digit among them. */
export function random(length = 24) {
  return `Q7x${randomBytes(2 * length)
    .toString('base64')
    .replace(/[^A-Za-z0-9]/g, '')}`.slice(0, length)
}

export function githubToken() {
  return ['ghp', random(36)].join('_')
}

/** A folder that holds `files`, removed when the test ends. */
export function scratch(files: Record<string, string | Buffer> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'cofferdam-test-')))
  // A process that is just ending may still write there.
  onTestFinished(() => vi.waitFor(() => rmSync(folder, { recursive: true, force: true }), 10_000))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content)
  }
  return folder
}

/** An environment with a home folder of its own, where the command keeps its state. */
export function environment(home = scratch()): Record<string, string> {
  return { PATH: process.env.PATH ?? '', HOME: home, USERPROFILE: home, SystemRoot: process.env.SystemRoot ?? '' }
}

export function cofferdam(args: string[], options: Parameters<typeof spawnSync>[2] = {}) {
  const ended = spawnSync(process.execPath, [CLI, ...args], { env: environment(), maxBuffer: 1 << 28, ...options })
  return { status: ended.status, bytes: ended.stdout as Buffer, stdout: `${ended.stdout}`, stderr: `${ended.stderr}` }
}

/** The events in the journal that a guard keeps in `folder`, but for those of its start. */
export const journal = (folder: string) => wholeJournal(folder).filter(({ type }) => type !== 'start')

export function wholeJournal(folder: string) {
  const file = join(folder, '.secret-guard/logs/events.jsonl')
  return (existsSync(file) ? readFileSync(file, 'utf8') : '')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
}
