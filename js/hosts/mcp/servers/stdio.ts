// A server that the proxy starts, and speaks to over its standard streams.

import type { Guard } from '../../../../index.js'
import { native } from '../../../engine/index.cjs'
import { scrubStream } from '../../../scrub-stream.js'
import type { Log } from '../dialect.js'
import { MAX_MESSAGE_BYTES, readLines, type Remains, remainsOf, writeLine } from '../wire/lines.js'
import type { Connect } from '../wire/link.js'
import { errorFor, INTERNAL_ERROR, isRequest, parse } from '../wire/message.js'
import type { Backpressure } from '../wire/backpressure.js'
import type { Budget } from '../wire/budget.js'
import { Child } from './child.js'

export interface Command {
  id: string
  command: string
  args: string[]
  /** Variables that are added to the proxy's own environment. */
  env: Record<string, string>
  cwd?: string
}

export interface Surroundings {
  guard: Guard
  log: Log
  backpressure: Backpressure
  budget: Budget
}

export function stdioServer({ id, command, args, env, cwd }: Command, surroundings: Surroundings): Connect {
  const { guard, log, backpressure, budget } = surroundings
  return (client) => {
    const child = new Child(command, args, native.childEnvironment(guard, { ...process.env, ...env }), cwd)
    const { stdin, stdout, stderr } = child.process
    let failure: string | undefined
    /** Tells whichever end is waiting on a message that was dropped. */
    const dropped = (remains: Remains | undefined, why: string): void => {
      log('warn', why)
      if (remains?.id === undefined) return
      const error = errorFor(remains.id, INTERNAL_ERROR, why)
      if (remains.isAnswer) client.deliver(error)
      else writeLine(stdin, error.raw)
    }
    readLines(stdout, budget, {
      line(line) {
        const parsed = parse(line)
        if (Array.isArray(parsed)) return parsed.forEach((message) => client.deliver(message))
        if (parsed) return client.deliver(parsed)
        const why = `${id} wrote ${line.length} bytes that are not JSON-RPC to its output; they were dropped`
        dropped(remainsOf(line), why)
      },
      dropped(remains, why) {
        if (remains && (remains.id || !remains.isAnswer)) return dropped(remains, `${why} from ${id}`)
        // The dropped message may have answered a call, but has no id to say which. Stopping the server fails them all,
        // rather than leave one waiting.
        failure = `was stopped (${why})`
        void child.stop()
      },
    })
    backpressure.add(stdout)
    const masked = stderr.pipe(scrubStream(guard))
    masked.on('data', (bytes: Buffer) => process.stderr.write(bytes))
    masked.on('error', () => stderr.resume())
    void child.ended.then((end) => {
      if (end instanceof Error) client.ended({ why: `could not be started (${end.message})`, exitCode: 127 })
      else client.ended({ why: failure ?? `ended with code ${end}`, exitCode: end })
    })
    return {
      send(message) {
        // Pausing the client instead would let one stuck server stall the others.
        if (stdin.writableLength <= MAX_MESSAGE_BYTES) writeLine(stdin, message.raw)
        else if (isRequest(message))
          client.deliver(errorFor(message.id, INTERNAL_ERROR, `${id} is not reading its input`))
      },
      close: () => child.stop(),
    }
  }
}
