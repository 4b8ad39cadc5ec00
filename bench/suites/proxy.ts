import { duration, figure, printSection, printTable, type Row, verdict } from '../lib/report.js'
import { type Caller, CLI, installCommand, NODE, RELAY, Rig, roundTrips, scaled, SERVER, SHAPES } from '../mcp/rig.js'

const CANARY_VERSION = '1.0.0'
/** V8 compiles a function for speed only after many calls. */
const WARM_UP = 2000
const TARGET = 1.4

async function rowsFor(
  callers: Record<'direct' | 'relay' | 'one' | 'many' | 'canary', Caller>,
  earlier: number,
): Promise<Row[]> {
  const rows: Row[] = []
  for (const shape of SHAPES) {
    const { direct, relay, one, many, canary } = await roundTrips(callers, shape)
    const cells = [one, many, canary].map((time) => `${duration(time)} (${figure(time / relay)}×)`)
    rows.push([
      figure(earlier),
      shape.name,
      duration(direct),
      duration(relay),
      ...cells,
      `≤ ${TARGET}×`,
      verdict(Math.max(one, many) / relay <= TARGET),
    ])
  }
  return rows
}

export async function proxy(): Promise<void> {
  const canary = installCommand('@exfil/canary', CANARY_VERSION)
  const earlier = scaled(10_000)
  printSection(
    'MCP proxy',
    'Median wall time of one tool call on stdio, from the v1 SDK client to a server with no SDK, and in ' +
      'brackets as a multiple of a Node relay that only parses and forwards. All paths are alive together and ' +
      'take turns call by call. Every text is new. cofferdam has its defaults, the SQLite store among them, and ' +
      `takes the server for remote and private; @exfil/canary ${CANARY_VERSION} has its own, so it stores ` +
      'nothing. "Earlier" counts 1 KB results sent beforehand, beside those that the run itself adds.',
  )
  const rig = new Rig()
  try {
    const server = { command: NODE, args: [SERVER] }
    const callers = {
      direct: await rig.stdio([SERVER]),
      relay: await rig.stdio([RELAY, SERVER]),
      one: await rig.stdio([CLI, 'proxy', '--', NODE, SERVER]),
      many: await rig.stdio([CLI, 'proxy', '--config', rig.file({ mcpServers: { s: server } })], 's__'),
      canary: await rig.stdio([canary], 's__', {
        CANARY_MCP_PROXY_CONFIG: rig.file({ servers: [{ id: 's', ...server }] }),
      }),
    }
    const repeat = async (count: number, bytes: number): Promise<void> => {
      for (const call of Object.values(callers))
        for (let done = 0; done < count; done++) await call('generate', { bytes })
    }
    await repeat(WARM_UP, 0)
    const rows = await rowsFor(callers, 0)
    await repeat(earlier, 1000)
    printTable(
      ['earlier', 'call', 'direct', 'relay', '`proxy --`', '`proxy --config`', '@exfil/canary', 'target', 'result'],
      [...rows, ...(await rowsFor(callers, earlier))],
    )
  } finally {
    await rig.close()
  }
}
