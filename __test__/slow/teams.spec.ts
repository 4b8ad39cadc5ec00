// Follows docs/teams.md, with /etc on a private mount and real rsyslog on loopback.

import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { freePort } from '../../bench/mcp/rig.js'
import { HOOK, pre } from '../support/hooks.js'
import { random, scratch } from '../support/index.js'
import { NODE, recorded, until, WIRE } from '../support/mcp.js'
import { blocksOf, terminal } from '../support/recipes.js'

const RSYSLOG = ['/usr/sbin/rsyslogd', '/sbin/rsyslogd'].find(existsSync)
const UNSHARE = ['unshare', process.getuid?.() === 0 ? '-m' : '-rm']
const CAN_MOUNT = spawnSync(UNSHARE[0], [UNSHARE[1], 'true']).status === 0

/** Starts a program with a folder of the test's own for /etc. */
function withOwnEtc() {
  const etc = scratch({ passwd: recorded('/etc/passwd') })
  return [...UNSHARE, 'sh', '-c', `mount --bind ${etc} /etc && exec "$@"`, 'sh']
}

function startRsyslog(config: string) {
  const folder = scratch()
  writeFileSync(join(folder, 'conf'), `global(workDirectory="${folder}")\n${config}`)
  const daemon = spawn(RSYSLOG, ['-n', '-f', join(folder, 'conf'), '-i', join(folder, 'pid')], { stdio: 'inherit' })
  const ended = once(daemon, 'close')
  onTestFinished(() => (daemon.kill('SIGKILL'), ended))
}

function isListening(port: number) {
  const socket = connect(port, '127.0.0.1')
  return once(socket, 'connect').then(() => true, () => false).finally(() => socket.destroy())
}

test('a team vets its file, watches, collects, reads the forecast and enforces', { timeout: 120_000 }, async ({ skip }) => {
  skip(!RSYSLOG || !CAN_MOUNT, 'needs Linux with user namespaces, and "apt-get install rsyslog"')
  const of = (step, kind = 'console') => blocksOf('teams.md', `${step}.`, kind)
  const project = scratch({ 'team.json': of(1, 'json options')[0], 'tests/fixtures/.env': `TOKEN=${random()}\n` })
  const [homes, collected, port] = [scratch(), scratch(), await freePort()]
  const home = join(homes, 'user')
  mkdirSync(home)
  const { run, follow } = terminal(project, home, withOwnEtc())
  const read = (file_path) => run(`${NODE} ${HOOK} claude`, JSON.stringify({ session_id: 's', cwd: project, ...pre('Read', { file_path }) }))
  follow(of(1)[0])
  follow(of(2)[0])
  expect([read('tests/fixtures/.env'), read('exports/customers.csv')]).toEqual(['', ''])

  const here = (text) => text.replace('logs.example.com', '127.0.0.1').replace('/home', homes).replace('/var/log/cofferdam', collected)
  const [sender, receiver] = of(3, 'rsyslog').map((config) => here(config).replace('10514', port))
  startRsyslog(receiver.replace('type="imtcp"', 'type="imtcp" address="127.0.0.1"'))
  // A sender that finds nobody listening waits 30 s before it tries again.
  await until(() => isListening(port))
  startRsyslog(sender)
  const [own, shipped] = [join(home, '.secret-guard/logs/events.jsonl'), join(collected, hostname().split('.')[0], 'events.jsonl')]
  const before = recorded(own)
  await until(() => recorded(shipped) === before)
  // As the journal rotates.
  renameSync(own, own.replace('events', 'events.1'))
  read('tests/fixtures/.env')
  await until(() => recorded(shipped) === before + recorded(own))
  follow(here(of(4)[0]))

  follow(of(5)[0])
  expect(read('exports/customers.csv')).toContain("rule exports of the system's settings")
  writeFileSync(join(project, 'open.json'), '{"allow": ["**"]}')
  expect(run('cofferdam check --config open.json --rules open.json exports/customers.csv')).toMatch(/^block/)

  const [id] = /(?<=cofferdam allow )\w+/.exec(read('tests/fixtures/.env'))
  run(`echo '{"allow": []}' > /etc/cofferdam/config.json`)
  expect(run(`cofferdam allow ${id} --yes`)).toContain('nothing was saved')

  run('echo "{" > /etc/cofferdam/config.json')
  for (const output of [read('README.md'), run(`cofferdam proxy -- ${NODE} ${WIRE}`), run('cofferdam status')])
    expect(output).toMatch(/\/etc\/cofferdam\/config.json.*not JSON/)
})
