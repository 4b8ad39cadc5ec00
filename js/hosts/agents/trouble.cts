// What a hook does when the resident guard does not answer: starts it, or else stops the call and says why.

import childProcess = require('node:child_process')
import fs = require('node:fs')
import net = require('node:net')
import path = require('node:path')
import timers = require('node:timers/promises')
import { address, FOLDER, STARTING } from './address.cjs'

/** A start that has taken this long was killed on the way. */
const ABANDONED_MS = 10_000
const POLL_MS = 10
/** The file in `FOLDER` that holds the resident guard's process id. */
export const PID_FILE = 'resident.pid'

/** Makes `FOLDER` for the user alone, and goes there. */
export function enterFolder(): void {
  fs.mkdirSync(FOLDER, { recursive: true, mode: 0o700 })
  if (process.getuid && fs.statSync(FOLDER).uid !== process.getuid()) throw new Error(`${FOLDER} belongs to another user`)
  fs.chmodSync(FOLDER, 0o700)
  process.chdir(FOLDER)
}

export function isListening(): Promise<boolean> {
  return new Promise<boolean>((resolve, reject) => {
    const socket = net.connect(address(), () => resolve(Boolean(socket.destroy()))).on('error', reject)
  }).catch(() => false)
}

/** Settles once a resident guard listens. Of hooks that run at the same time, only one starts it. */
export async function startResident(): Promise<void> {
  enterFolder()
  while (!(await isListening())) {
    if (takeTurn()) return launch().finally(endTurn)
    await timers.setTimeout(POLL_MS)
  }
}

function takeTurn(): boolean {
  const since = fs.statSync(STARTING, { throwIfNoEntry: false })?.mtimeMs
  if (since !== undefined && Math.abs(Date.now() - since) > ABANDONED_MS) endTurn()
  try {
    fs.mkdirSync(STARTING)
    return true
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false
    throw error
  }
}

function endTurn(): void {
  fs.rmSync(STARTING, { recursive: true, force: true })
}

/** The resident guard prints one line: an empty one when it is ready, or else why it cannot start. */
async function launch(): Promise<void> {
  if (await isListening()) return
  const script = path.join(__dirname, 'resident.js')
  const child = childProcess.spawn(process.execPath, [script], { detached: true, stdio: ['ignore', 'pipe', 'ignore'], windowsHide: true })
  const line = await new Promise<string>((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => resolve(`it ended with ${signal ?? `code ${code}`}`))
    child.stdout.once('data', (text) => resolve(String(text).trim()))
  })
  if (line) throw new Error(`the resident guard cannot start: ${line}`)
}

export function timedOut(milliseconds: number): Error {
  const file = path.join(FOLDER, PID_FILE)
  const remedy = fs.existsSync(file) ? `; the user can end process ${parseInt(fs.readFileSync(file, 'utf8'))}, and it starts again` : ''
  return new Error(`the resident guard did not answer within ${milliseconds / 1000} s${remedy}`)
}

/** Exit code 2 stops a call or withholds its result in every agent, except that Claude Code wants a stand-in for a result. */
export function failClosed(agent: string, event: Buffer, error: unknown): never {
  const message = `cofferdam stopped this, because it could not check it: ${(error as Error).message}.`
  const { hook_event_name: hookEventName, tool_response: result } = fieldsOf(event)
  if (agent === 'claude' && hookEventName === 'PostToolUse') {
    fs.writeFileSync(1, JSON.stringify({ hookSpecificOutput: { hookEventName, updatedToolOutput: blanked(result, message) } }))
    process.exit(0)
  }
  fs.writeFileSync(2, `${message}\n`)
  process.exit(2)
}

function fieldsOf(event: Buffer): Record<string, unknown> {
  try {
    return { ...JSON.parse(new TextDecoder().decode(event)) }
  } catch {
    return {}
  }
}

/** `result` with `message` for each of its texts. Claude Code sends the raw result unless the shape stays the same. */
function blanked(result: unknown, message: string): unknown {
  const isShape = (key: string, value: string): boolean => /^(type|mode|status)$/.test(key) && /^[a-z_/]{1,20}$/.test(value)
  return JSON.parse(JSON.stringify(result ?? ''), (key, value) => (typeof value === 'string' && !isShape(key, value) ? message : value))
}
