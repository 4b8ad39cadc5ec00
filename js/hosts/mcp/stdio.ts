// Serves one client on this process's standard streams.

import type { Log } from './dialect.js'
import { Budget } from './wire/budget.js'
import { readLines, writeLine } from './wire/lines.js'
import { type Connect, type End, take, within } from './wire/link.js'
import {
  errorFor, INTERNAL_ERROR, INVALID_REQUEST, isAnswer, isRequest, type Message, parse, PARSE_ERROR,
} from './wire/message.js'
import { cancelledId, LISTEN } from './wire/protocol.js'
import { Backpressure } from './wire/backpressure.js'

/** How long open calls have to finish after the client closes standard input. */
const DRAIN_MS = 1500
/** The deadline for exiting after a signal: longer than it takes to kill an unresponsive server. */
const EXIT_MS = 8000

/** The answers to a batch go back together. */
interface Batch {
  left: number
  answers: Buffer[]
}

/** Resolves with the exit code once the client, a signal or a lone server ends the session, and no child is left. */
export async function serveStdio(
  servers: (backpressure: Backpressure) => Connect,
  name: string,
  log: Log,
  budget = new Budget(),
): Promise<number> {
  const { stdin, stdout, stderr } = process
  const backpressure = new Backpressure()
  const open = new Map<string, Batch | undefined>()
  let onIdle = (): void => {}
  let end: End | undefined
  let stop = (): void => {}
  const stopped = new Promise<void>((resolve) => (stop = resolve))

  const write = (line: Buffer): void => {
    writeLine(stdout, line)
    backpressure.watch(stdout)
  }
  const settle = (id: string | undefined, answer?: Buffer): void => {
    const batch = take(open, id)
    if (answer && !batch) write(answer)
    if (answer) batch?.answers.push(answer)
    if (batch && --batch.left === 0 && batch.answers.length > 0) write(Buffer.from(`[${batch.answers.join(',')}]`))
    if (open.size === 0) onIdle()
  }
  const link = servers(backpressure)({
    deliver: (message) => (isAnswer(message) ? settle(message.id, message.raw) : write(message.raw)),
    ended(how) {
      end = how
      stop()
    },
  })
  const send = (message: Message, batch?: Batch): void => {
    if (isRequest(message) && message.body.method !== LISTEN) open.set(message.id, batch)
    else if (message.id === undefined) settle(cancelledId(message))
    link.send(message)
  }

  readLines(stdin, budget, {
    line(line) {
      const parsed = parse(line)
      if (!parsed) return write(errorFor('null', PARSE_ERROR, 'cofferdam dropped a line that is not JSON-RPC').raw)
      if (!Array.isArray(parsed)) return send(parsed)
      const batch = { left: new Set(parsed.filter(isRequest).map(({ id }) => id)).size, answers: [] }
      for (const message of parsed) send(message, batch)
    },
    dropped(remains, why) {
      const error = errorFor(remains?.id ?? 'null', INVALID_REQUEST, why)
      if (remains?.isAnswer && remains.id) link.send(error)
      else write(error.raw)
    },
  })
  stdin.on('end', () => {
    if (open.size === 0) stop()
    else void within(DRAIN_MS, new Promise<void>((idle) => (onIdle = idle))).then(stop)
  })
  stdin.on('error', stop)
  stdout.on('error', stop)
  stderr.on('error', () => {})
  onSignal(stop)
  // Output that the client never reads would keep the process alive.
  onSignal(() => setTimeout(() => process.exit(), EXIT_MS).unref())

  await stopped
  const unexpected = end
  if (unexpected) log('error', `${name} ${unexpected.why}`)
  stdin.destroy()
  await link.close()
  for (const id of open.keys())
    settle(id, errorFor(id, INTERNAL_ERROR, `${name} ${end?.why ?? 'was stopped'} before it answered`).raw)
  return unexpected?.exitCode ?? 0
}

export function onSignal(stop: () => void): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, stop)
}
