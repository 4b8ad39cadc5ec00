// Newline-delimited messages over a pair of streams.

import type { Readable, Writable } from 'node:stream'
import { type Budget, NO_ROOM } from './budget.js'

/** A longer message is dropped without being held in memory. */
export const MAX_MESSAGE_BYTES = 128 << 20
export const TOO_LONG = `cofferdam dropped a message of more than ${MAX_MESSAGE_BYTES >> 20} MiB`

const NEWLINE = Buffer.from('\n')
const OPENING_BRACE = 0x7b
const BYTE_ORDER_MARK = Buffer.from('\ufeff')
/** How much of each end of a dropped message is searched for its id. */
const ENDS = 256
/** From this size, a second write costs less than a copy. */
const LONG_LINE = 64 << 10

const ID = String.raw`"id"\s*:\s*(-?\d+|"[\w.:-]*")`
const VERSION = String.raw`"jsonrpc"\s*:\s*"2.0"`
const HEAD = new RegExp(String.raw`^\s*\{\s*(?:(?:${VERSION}|${ID})\s*,\s*){0,2}"(method|params|result|error)"`)
const TAIL = new RegExp(String.raw`${ID}(?:,\s*${VERSION})?\s*\}\s*$`)

/** What can be read from the two ends of a message that cannot be passed on. */
export interface Remains {
  isAnswer: boolean
  /** As JSON text. */
  id?: string
}

export interface LineHandlers {
  line(line: Buffer): void
  /** A line was past a limit, which `why` names. */
  dropped(remains: Remains | undefined, why: string): void
}

/** Calls `handlers` for each line that is not blank. */
export function readLines(input: Readable, budget: Budget, handlers: LineHandlers): void {
  const lease = budget.lease()
  let pieces: Buffer[] = []
  let length = 0
  let refusal: string | undefined
  const add = (piece: Buffer): void => {
    length += piece.length
    pieces.push(piece)
    if (length > LONG_LINE) refusal ??= length > MAX_MESSAGE_BYTES ? TOO_LONG : lease.grow(piece.length) ? undefined : NO_ROOM
    if (refusal === undefined) return
    pieces = [Buffer.concat(pieces, ENDS), Buffer.concat(pieces.slice(-2)).subarray(-ENDS)]
    lease.release()
  }
  const end = (): void => {
    const line = pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces)
    const why = refusal ?? (length > LONG_LINE ? lease.admit(line) : undefined)
    if (length > LONG_LINE) lease.release()
    ;[pieces, length, refusal] = [[], 0, undefined]
    if (why) handlers.dropped(remainsOf(line), why)
    else if (line[0] === OPENING_BRACE || line.some((byte) => byte > 0x20)) handlers.line(withoutMark(line))
  }
  input.on('data', (chunk: Buffer) => {
    let start = 0
    for (let stop = chunk.indexOf(10); stop !== -1; stop = start < chunk.length ? chunk.indexOf(10, start) : -1) {
      add(chunk.subarray(start, stop))
      end()
      start = stop + 1
    }
    if (start < chunk.length) add(chunk.subarray(start))
  })
  input.on('end', end).on('close', () => lease.release())
}

function withoutMark(line: Buffer): Buffer {
  return line[0] === BYTE_ORDER_MARK[0] && line.subarray(0, 3).equals(BYTE_ORDER_MARK) ? line.subarray(3) : line
}

/** Undefined if `line` does not begin like a message. */
export function remainsOf(line: Buffer): Remains | undefined {
  const [start, , member] = HEAD.exec(line.subarray(0, ENDS).toString()) ?? []
  if (start === undefined) return undefined
  const id = new RegExp(ID).exec(start) ?? TAIL.exec(line.subarray(-ENDS).toString())
  return { isAnswer: member === 'result' || member === 'error', id: id?.[1] }
}

export function writeLine(output: Writable, line: Buffer): void {
  if (line.length < LONG_LINE) return void output.write(Buffer.concat([line, NEWLINE]))
  output.cork()
  output.write(line)
  output.write(NEWLINE)
  output.uncork()
}
