import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createHash } from 'node:crypto'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import spawn from 'cross-spawn'

const CACHE = resolve(process.env['COFFERDAM_BENCH_CACHE'] || join(tmpdir(), 'cofferdam-bench'))

/** A folder that `install` fills once for each set of pins. An install that was interrupted starts again. */
export function cached(name: string, pins: readonly string[], install: (folder: string) => void): string {
  const folder = join(CACHE, `${name}-${createHash('sha256').update(pins.join()).digest('hex').slice(0, 8)}`)
  const stamp = join(folder, '.complete')
  withLock(`${folder}.lock`, () => {
    if (existsSync(stamp)) return
    console.error(`Installing ${name} in ${folder}`)
    rmSync(folder, { recursive: true, force: true })
    mkdirSync(folder, { mode: 0o700 })
    install(folder)
    writeFileSync(stamp, pins.join('\n'))
  })
  return folder
}

/** Test files run side by side, and two may need the same folder. The `lock` file names the process that has it. */
function withLock(lock: string, work: () => void): void {
  mkdirSync(CACHE, { recursive: true, mode: 0o700 })
  while (errorOf(() => writeFileSync(lock, String(process.pid), { flag: 'wx' })) === 'EEXIST') {
    if (errorOf(() => process.kill(Number(readFileSync(lock, 'utf8')), 0)) === 'ESRCH') rmSync(lock, { force: true })
    else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200)
  }
  try {
    work()
  } finally {
    rmSync(lock, { force: true })
  }
}

function errorOf(attempt: () => void): string | undefined {
  try {
    attempt()
    return undefined
  } catch (error) {
    return (error as NodeJS.ErrnoException).code
  }
}

/** Runs a program to its end and returns what it printed. */
export function run(command: string, args: readonly string[], options: { cwd?: string; input?: string } = {}): string {
  const result = spawn.sync(command, args, { ...options, encoding: 'utf8', maxBuffer: Infinity })
  if (result.error) throw new Error(`could not run ${command}: ${result.error.message}`)
  if (result.status !== 0) throw new Error(`${command} ${args.join(' ')} failed:\n${result.stderr}`)
  return result.stdout
}
