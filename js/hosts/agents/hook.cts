// The command that an agent starts for each event: `node hook.cjs AGENT`. It passes the event to the resident guard and
// prints the answer. It runs several times for each tool call, so it loads neither the addon nor an HTTP client.

import fs = require('node:fs')
import { address, edition, type Envelope, FOLDER, GIVES_WAY, IS_WINDOWS } from './address.cjs'

/** Longer than the auditors or git may take, and shorter than the agents wait, since most then let the call run. */
const TIMEOUT_MS = 25_000
const MAX_TRIES = 4

const trouble = (): typeof import('./trouble.cjs') => require('./trouble.cjs')

/** Sends `request`, gives each piece of the reply to `receive`, and calls that with nothing at the end or on an error. */
type Exchange = (request: Buffer, receive: (piece?: Buffer) => void) => void

const overSocket: Exchange = (request, receive) => {
  const socket = (require('node:net') as typeof import('node:net')).connect(address())
  socket.on('data', receive).on('end', () => receive()).on('error', () => receive()).write(request)
}

/**
 * Loading `node:net` takes up to a fifth as long as starting Node, so this uses the handle under it. That is no public
 * interface, and is used only in the versions of Node where it has been tried.
 */
const overHandle: Exchange = (request, receive) => {
  const binding = Reflect.get(process, 'binding')
  const { Pipe, PipeConnectWrap, constants } = binding('pipe_wrap')
  const { WriteWrap, streamBaseState, kReadBytesOrError } = binding('stream_wrap')
  const [pipe, connecting] = [new Pipe(constants.SOCKET), new PipeConnectWrap()]
  pipe.onread = (bytes?: ArrayBuffer): void => {
    const length: number = streamBaseState[kReadBytesOrError]
    if (length !== 0) receive(bytes && Buffer.from(bytes, 0, length))
  }
  connecting.oncomplete = (error: number): void => {
    // The write holds on to `request`, so that it is not collected while it is on its way.
    const writing = Object.assign(new WriteWrap(), { request, oncomplete() {} })
    if (error || pipe.writeBuffer(writing, request) || pipe.readStart()) receive()
  }
  if (pipe.connect(connecting, address())) receive()
}

/** Undefined if the resident guard is not there, or ended before it had answered. */
function post(head: string, event: Buffer): Promise<{ status: number; body: Buffer } | undefined> {
  const exchange = parseInt(process.versions.node) <= 24 && !IS_WINDOWS ? overHandle : overSocket
  const start = `POST / HTTP/1.0\r\nContent-Length: ${Buffer.byteLength(head) + event.length}\r\n\r\n${head}`
  return new Promise<Buffer>((resolve) => {
    const pieces: Buffer[] = []
    process.chdir(FOLDER)
    exchange(Buffer.concat([Buffer.from(start), event]), (piece) => (piece ? pieces.push(piece) : resolve(Buffer.concat(pieces))))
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
