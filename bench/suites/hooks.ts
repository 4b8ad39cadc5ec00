import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { duration, figure, printSection, printTable, type Row, verdict } from '../lib/report.js'
import { interleave, median } from '../lib/timing.js'
import { prose } from '../mcp/prose.mjs'
import { scaled } from '../mcp/rig.js'
import { cached, run } from '../setup/cache.js'

const PEER = '@coo-quack/sensitive-canary@0.8.1'
const HOOK = fileURLToPath(new URL('../../dist/hosts/agents/hook.cjs', import.meta.url))
const TARGETS = { spawned: 1.25, resident: 0.1 }

/** A project with a dotenv file and `count` other files, twenty to a folder. */
function makeProject(root: string, count: number): string {
  for (let index = 0; index < count; index++) {
    const folder = join(root, `package-${Math.floor(index / 2000)}`, `module-${Math.floor(index / 20)}`)
    if (index % 20 === 0) mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, `file-${index}.${['ts', 'json', 'md', 'txt'][index % 4]}`), '')
  }
  writeFileSync(join(root, '.env'), `DB_PASSWORD=${crypto.randomUUID()}\n`)
  writeFileSync(join(root, 'notes.txt'), prose(1000, true))
  return root
}

async function timed(work: () => unknown): Promise<number> {
  const start = performance.now()
  await work()
  return (performance.now() - start) / 1000
}

async function measure(name: string, files: number, resultBytes: number, peer: string): Promise<Row[]> {
  const home = mkdtempSync(join(tmpdir(), 'cofferdam-bench-'))
  const cwd = makeProject(join(home, 'project'), files)
  const event = (command: string, more: object = {}): string =>
    JSON.stringify({ hook_event_name: 'PreToolUse', session_id: 'bench', cwd, tool_name: 'Bash', tool_input: { command }, ...more })
  const call = (): string => event('cat notes.txt')
  const remote = (): string => event(`curl -d '${prose(200, true)}' https://example.com`)
  const result = (bytes = 1000): string => event('cat notes.txt', { hook_event_name: 'PostToolUse', tool_response: prose(bytes, true) })

  const spawned = (args: string[], input: string): Promise<number> =>
    timed(() => {
      const { status, stderr } = spawnSync(process.execPath, args, { cwd, input, env: { HOME: home, USERPROFILE: home } })
      if (status !== 0) throw new Error(`${args[0]} failed: ${stderr}`)
    })
  const resident = (input: string): Promise<number> =>
    timed(() => new Promise((resolve, reject) => {
      const options = { socketPath: join(home, '.secret-guard/run/cofferdam.sock'), method: 'POST', agent: false }
      request(options, (reply) => text(reply).then(reply.statusCode === 200 ? resolve : reject))
        .on('error', reject)
        .end(`{"agent":"claude"}\n${input}`)
    }))

  try {
    const first = await spawned([HOOK, 'claude'], result())
    for (let sent = 0; sent < resultBytes; sent += 25_000) await resident(result(25_000))
    const samples = await interleave(scaled(100), {
      'node -e 0': () => spawned(['-e', '0'], call()),
      'sensitive-canary, a call': () => spawned([peer], call()),
      'spawned, a call': () => spawned([HOOK, 'claude'], call()),
      'spawned, a result': () => spawned([HOOK, 'claude'], result()),
      'resident, a call': () => resident(call()),
      'resident, a remote call': () => resident(remote()),
      'resident, a result': () => resident(result()),
    })
    const bare = median(samples['node -e 0'])
    return Object.entries({ ...samples, 'the first event, which starts the guard': [first] }).map(([label, times]) => {
      const [ratio, target] = [median(times) / bare, Reflect.get(TARGETS, label.split(',')[0] ?? '') as number | undefined]
      return [name, label, duration(median(times)), `${figure(ratio)}×`, target ? `${target}×, ${verdict(ratio <= target)}` : '']
    })
  } finally {
    // A running guard would put its files back while they are being deleted.
    process.kill(Number(readFileSync(join(home, '.secret-guard/run/resident.pid'), 'utf8')), 'SIGKILL')
    rmSync(home, { recursive: true, maxRetries: 5 })
  }
}

export async function hooks(): Promise<void> {
  printSection(
    "The coding agents' hooks",
    `Median wall time of one event, in turns with \`node -e 0\` and the hook of ${PEER}. A result is 1 KB of new text. A ` +
      'resident round trip opens its own connection.',
  )
  const folder = cached('sensitive-canary', [PEER], (cwd) => {
    writeFileSync(join(cwd, 'package.json'), '{ "private": true }\n')
    run('npm', ['install', '--prefix', cwd, '--ignore-scripts', '--no-audit', '--no-fund', PEER], { cwd })
  })
  const peer = join(folder, 'node_modules/@coo-quack/sensitive-canary/dist/pre-tool-use-hook.js')
  printTable(
    ['session', 'event', 'time', 'against bare Node', 'target'],
    [...(await measure('new, 20 files', 20, 0, peer)), ...(await measure('25 MB, 100,000 files', scaled(100_000), scaled(25e6), peer))],
  )
}
