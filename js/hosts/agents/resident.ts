// The resident guard: one process for each user, which holds the sessions of agents whose hooks cannot hold any.
// A hook starts it as `node resident.js`. It speaks HTTP, since that is all that a Claude Code plugin can.

import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { chmodSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { join } from 'node:path'
import { address, edition, ENTRANCE, type Envelope, FOLDER, GIVES_WAY, IS_WINDOWS } from './address.cjs'
import { enterFolder, isListening, PID_FILE } from './trouble.cjs'

/** The resident guard ends after this long without an event. Its first argument can give another time. */
const IDLE_MS = Number(process.argv[2] ?? 60 * 60_000)
const CHECK_MS = Math.min(1000, IDLE_MS)
/** The agents cut a result to well under a megabyte, but a picture is passed whole. */
const MAX_EVENT_BYTES = 64 << 20
const EDITION = edition()

function isNewer(other: number[]): boolean {
  const differences = EDITION.map((own, index) => (other[index] ?? 0) - own)
  return (differences.find((difference) => difference !== 0) ?? 0) > 0
}

/** Tells this process's socket from a later one of the same name. Undefined if there is none. */
function entranceIdentity(): string | undefined {
  const stats = statSync(join(FOLDER, ENTRANCE), { throwIfNoEntry: false })
  return stats && `${stats.ino} ${stats.mtimeMs}`
}

async function read(request: IncomingMessage): Promise<[Envelope, unknown]> {
  const isTooLarge = !(Number(request.headers['content-length']) <= MAX_EVENT_BYTES)
  const chunks: Buffer[] = []
  // An event that is too large is still read to its end: a hook that is cut off while it writes would not learn the
  // cause.
  request.on('data', (chunk: Buffer) => {
    if (!isTooLarge) chunks.push(chunk)
  })
  await once(request, 'end')
  if (isTooLarge) throw new Error(`the event is larger than ${MAX_EVENT_BYTES >> 20} MiB`)
  const body = Buffer.concat(chunks)
  const parse = (bytes: Buffer): unknown => JSON.parse(new TextDecoder().decode(bytes))
  try {
    return [parse(body.subarray(0, body.indexOf('\n'))) as Envelope, parse(body.subarray(body.indexOf('\n') + 1))]
  } catch {
    throw new Error("the agent's event is not JSON")
  }
}

async function serve(): Promise<void> {
  const { Dispatcher } = await import('./dispatcher.js')
  const dispatcher = new Dispatcher(IDLE_MS)
  let [running, lastEvent, identity] = [0, performance.now(), '' as string | undefined]

  async function answer(request: IncomingMessage): Promise<[number, string]> {
    const [envelope, event] = await read(request)
    if (!envelope.edition || !isNewer(envelope.edition)) return [200, await dispatcher.answer(envelope, event)]
    if (entranceIdentity() === identity) rmSync(ENTRANCE)
    return [GIVES_WAY, '']
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    running++
    const [status, body] = await answer(request).catch((error: Error) => [500, error.message] as const)
    response.writeHead(status, { 'Content-Length': Buffer.byteLength(body) }).end(body)
    lastEvent = performance.now()
    running--
  }

  enterFolder()
  if (await isListening()) return
  rmSync(ENTRANCE, { force: true })
  if (IS_WINDOWS) writeFileSync(ENTRANCE, `\\\\.\\pipe\\cofferdam-${randomUUID()}`)
  await once(createServer((request, response) => void handle(request, response)).listen(address()), 'listening')
  chmodSync(ENTRANCE, 0o600)
  writeFileSync(PID_FILE, `${process.pid}\n`, { mode: 0o600 })
  identity = entranceIdentity()

  const watch = setInterval(async () => {
    if (running > 0) return
    const isOwn = entranceIdentity() === identity
    if (isOwn && performance.now() - lastEvent < IDLE_MS) return dispatcher.closeIdle()
    clearInterval(watch)
    if (isOwn) [ENTRANCE, PID_FILE].forEach((file) => rmSync(file, { force: true }))
    await dispatcher.close()
    // Closing the server would remove the socket by its name, which by now may be another's.
    process.exit(0)
  }, CHECK_MS)
}

// The hook that started this may be gone.
process.stdout.on('error', () => {})
await serve().then(
  () => process.stdout.write('\n'),
  (error: Error) => process.stdout.write(`${error.message}\n`, () => process.exit(1)),
)
