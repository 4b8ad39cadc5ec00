import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { duration, figure, printSection, printTable, type Row, verdict } from '../lib/report.js'
import { prose } from '../mcp/prose.mjs'
import { CLI, NODE, RELAY, scaled } from '../mcp/rig.js'

/** Just under the limit of a message on stdio. */
const BYTES = scaled(127 << 20)
const CAP_KIB = 2 << 20
const TARGET = 15

const filled = (part: string): string => part.repeat(BYTES / part.length)
const text = (part: string): string => `"${filled(JSON.stringify(part).slice(1, -1))}"`
const list = (item: string): string => `[${filled(`${item},`)}0]`

/** Each gives a value as JSON. */
const SHAPES: Record<string, () => string> = {
  prose: () => JSON.stringify(prose(BYTES * 0.97, true)),
  'words of four letters': () => text('word '),
  'lines of twenty letters': () => text('twentylettersinaline\n'),
  'a percent escape in every 70 letters': () => text(`${'tenletters'.repeat(7)}%41`),
  base64: () => text(btoa('hello world!')),
  'card numbers': () => text('4111111111111111 '),
  'mail addresses': () => text('somebody.with.a.longer.name.than.most@example.com '),
  'short lines': () => text('a\n'),
  'lines of `A=1`': () => text('A=1\n'),
  'JSON in a string': () => `"[${filled('\\"a\\",')}0]"`,
  'nothing but tokens': () => text(`${['ghp', 'aB3x'.repeat(9)].join('_')} `),
  '`["a", …]`': () => list('"a"'),
  '`[{}, …]`': () => list('{}'),
  '500,000 strings': () => list(`"${'word '.repeat(BYTES / 2_500_000 + 1)}"`),
}

/** A server that answers the second call with the file that it is given, and all else with nothing much. */
const SERVER = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const [id, file] = [/"id":(\\d+)/.exec(line)?.[1], process.argv[2]]
  if (id === '1' && file) require('fs').createReadStream(file).pipe(process.stdout, { end: false })
  else if (id) console.log('{"jsonrpc":"2.0","id":' + id + ',"result":{}}')
})`

const peakOf = (pid = 0): number => 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1])

interface Measured {
  outcome: 'passed' | 'refused' | 'died'
  seconds: number
  times: number
}

/** Sends one message through a new process, which may have 2 GiB of data. */
async function measure(front: string[], value: string, isResult: boolean): Promise<Measured> {
  const home = mkdtempSync(join(tmpdir(), 'cofferdam-bench-'))
  const [server, answer] = [join(home, 'server.cjs'), join(home, 'answer')]
  writeFileSync(server, SERVER)
  writeFileSync(answer, isResult ? `{"jsonrpc":"2.0","id":1,"result":{"structuredContent":{"value":${value}}}}\n` : '')
  const line = ['-c', `ulimit -d ${CAP_KIB}; exec "$@"`, 'sh', NODE, ...front, server, ...(isResult ? [answer] : [])]
  const child = spawn('sh', line, { cwd: home, env: { HOME: home, PATH: process.env['PATH'] }, stdio: ['pipe', 'pipe', 'ignore'] })
  const ended = once(child, 'close')
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  const call = async (id: number, args: string): Promise<string | undefined> => {
    child.stdin.on('error', () => {}).write(`{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"post","arguments":{"value":${args}}}}\n`)
    return (await lines.next()).value
  }
  try {
    await call(0, '0')
    const [before, start] = [peakOf(child.pid), performance.now()]
    const reply = await call(1, isResult ? '0' : value)
    const seconds = (performance.now() - start) / 1000
    // The next call waits for the result to be indexed.
    if (reply === undefined || (await call(2, '0')) === undefined) return { outcome: 'died', seconds, times: Infinity }
    return { outcome: reply.slice(0, 400).includes('cofferdam') ? 'refused' : 'passed', seconds, times: (peakOf(child.pid) - before) / value.length }
  } finally {
    child.kill('SIGKILL')
    await ended
    rmSync(home, { recursive: true, force: true })
  }
}

export async function memory(): Promise<void> {
  if (process.platform !== 'linux') return console.log('The memory suite needs Linux.')
  printSection(
    'Memory at the limit',
    `One message of ${BYTES >> 20} MiB through a new proxy on stdio, under \`ulimit -d\` of 2 GiB. Memory is the growth of the ` +
      "peak resident set, as a multiple of the message's size, beside a relay that only parses and forwards.",
  )
  const rows: Row[] = []
  for (const [name, make] of Object.entries(SHAPES)) {
    const value = make()
    const relay = await measure([RELAY], value, true)
    for (const isResult of [true, false]) {
      const { outcome, seconds, times } = await measure([CLI, 'proxy', '--', NODE], value, isResult)
      const beside = relay.outcome === 'died' ? 'died' : `${figure(relay.times)}×`
      rows.push([name, isResult ? 'result' : 'arguments', outcome, duration(seconds), `${figure(times)}×`, isResult ? beside : '', verdict(times <= TARGET)])
    }
  }
  printTable(['message', 'as', 'outcome', 'time', 'memory', 'relay', `target ${TARGET}×`], rows)
}
