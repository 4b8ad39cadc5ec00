// The command that an agent starts for each event: `node hook.cjs AGENT`. It passes the event to the resident guard and
// prints the answer. It runs several times for each tool call, so it loads neither the addon nor an HTTP client.

import fs = require('node:fs')
import net = require('node:net')
import { address, edition, type Envelope, FOLDER, GIVES_WAY } from './address.cjs'

/** Longer than the auditors or git may take, and shorter than the agents wait, since most then let the call run. */
const TIMEOUT_MS = 25_000
const MAX_TRIES = 4

const trouble = (): typeof import('./trouble.cjs') => require('./trouble.cjs')

/** Undefined if the resident guard is not there, or ended before it had answered. */
function post(head: string, event: Buffer): Promise<{ status: number; body: Buffer } | undefined> {
  return new Promise<Buffer>((resolve) => {
    process.chdir(FOLDER)
    const [socket, chunks] = [net.connect(address()), [] as Buffer[]]
    const done = (): void => resolve(Buffer.concat(chunks))
    socket.on('data', (chunk) => chunks.push(chunk)).on('end', done).on('error', done)
    const length = Buffer.byteLength(head) + event.length
    socket.write(Buffer.concat([Buffer.from(`POST / HTTP/1.0\r\nContent-Length: ${length}\r\n\r\n${head}`), event]))
  }).then(parse, () => undefined)
}

function parse(reply: Buffer): { status: number; body: Buffer } | undefined {
  const end = reply.indexOf('\r\n\r\n')
  const [headers, body] = [reply.toString('latin1', 0, end), reply.subarray(end + 4)]
  const isWhole = `${headers}\r\n`.includes(`\r\nContent-Length: ${body.length}\r\n`)
  return isWhole ? { status: Number(headers.split(' ')[1]), body } : undefined
}

async function answerTo(agent: string, event: Buffer): Promise<Buffer> {
  const envelope: Envelope = { agent, edition: edition(), variables: process.env }
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const reply = await post(`${JSON.stringify(envelope)}\n`, event)
    if (reply?.status === 200) return reply.body
    if (reply && reply.status !== GIVES_WAY) throw new Error(reply.body.toString())
    await trouble().startResident()
  }
  throw new Error('the resident guard keeps ending before it answers')
}

function main(agent = ''): void {
  const event = fs.readFileSync(0)
  const fail = (error: unknown): never => trouble().failClosed(agent, event, error)
  setTimeout(() => fail(trouble().timedOut(TIMEOUT_MS)), TIMEOUT_MS)
  answerTo(agent, event)
    .then((answer) => {
      fs.writeFileSync(1, answer)
      process.exit(0)
    })
    .catch(fail)
}

main(process.argv[2])
