import type { IncomingMessage } from 'node:http'
import { type Lease, NO_ROOM } from './budget.js'
import { remainsOf } from './lines.js'

/** The whole body or, as soon as it is known to exceed `limit` or the `lease`, why not. Rejects if the connection breaks. */
export function readBody(stream: IncomingMessage, limit: number, lease: Lease): Promise<Buffer | string> {
  const tooLong = `cofferdam dropped a message of more than ${limit >> 20} MiB`
  return new Promise((resolve, reject) => {
    if (Number(stream.headers['content-length']) > limit) return resolve(tooLong)
    let [pieces, length] = [[] as Buffer[] | undefined, 0]
    stream.on('data', (piece: Buffer) => {
      length += piece.length
      if (pieces && length <= limit && lease.grow(piece.length)) return void pieces.push(piece)
      pieces = undefined
      lease.release()
      resolve(length > limit ? tooLong : NO_ROOM)
    })
    stream.on('error', reject).on('end', () => {
      const body = pieces?.length === 1 ? pieces[0] : pieces && Buffer.concat(pieces)
      pieces = undefined
      if (body) resolve(lease.admit(body) ?? body)
    })
  })
}

/** Whether a body begins with something other than the answer. Some servers stream JSON so, one message a line. Pauses it. */
export async function startsWithNotice(stream: IncomingMessage): Promise<boolean> {
  if (stream.headers['content-length'] !== undefined) return false
  const first = await new Promise<Buffer>((resolve, reject) => {
    stream.once('close', () => reject(new Error('it sent an empty answer')))
    stream.once('data', (piece: Buffer) => {
      stream.pause().unshift(piece)
      resolve(piece)
    })
  })
  return first.includes('\n') && remainsOf(first)?.isAnswer === false
}

export function mediaType({ headers }: IncomingMessage): string | undefined {
  return headers['content-type']?.split(';')[0]?.trim().toLowerCase()
}
