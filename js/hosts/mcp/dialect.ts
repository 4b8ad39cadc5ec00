// How the proxy speaks. A command that stands in for another tool gives its own.

import { createRequire } from 'node:module'
import type { Verdict } from '../../../index.js'
import { log } from '../../log.js'
import { errorFor, INVALID_REQUEST, type Message, type Request } from './wire/message.js'
import { toolResultFor } from './wire/protocol.js'

export type Log = (level: 'info' | 'warn' | 'error', message: string) => void

export interface Dialect {
  /** What the proxy calls itself when it stands for several servers. */
  serverInfo: { name: string; version: string }
  log: Log
  /** The answer to a request that the guard refused. */
  refusal(request: Request, verdict: Verdict): Message
  /** A longer `<id>__<tool>` is shortened. */
  maxNameLength: number
  /** The answer to a call of a tool that no server lists. Without one, the server that its prefix names is tried. */
  unlistedTool?(request: Request): Message
}

export const COFFERDAM: Dialect = {
  serverInfo: { name: 'cofferdam', version: createRequire(import.meta.url)('../../../package.json').version },
  log: (_level, message) => log(message),
  // A refused tool call is a result, so that the model reads the reason and can go another way. A client that asked for
  // a task would throw away any result that is none.
  refusal: (request, { reason = '' }) =>
    request.body.method === 'tools/call' && request.body.params?.task === undefined
      ? toolResultFor(request, reason, true)
      : errorFor(request.id, INVALID_REQUEST, reason),
  // The most that the model providers take.
  maxNameLength: 64,
}
