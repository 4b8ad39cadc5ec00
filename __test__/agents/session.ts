// Runs a real coding agent in a scratch project, with a scratch home, a clean environment and no network.

import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished } from 'vitest'
import { cofferdam, scratch } from '../support/index.js'
import { installAgents } from './install.js'
import { startModel } from './model.mjs'
import { AGENTS } from './programs.mjs'

const UNSHARE = ['unshare', process.getuid?.() === 0 ? '-n' : '-rn']
const PATH = '/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin'
export const CAN_ISOLATE = spawnSync(UNSHARE[0], [UNSHARE[1], 'ip', 'link'], { env: { PATH } }).status === 0
export const NEEDS_ISOLATION = 'needs Linux with user namespaces, and "apt-get install util-linux iproute2"'

/** A project with `files` and a home with `homeFiles`, in which `cofferdam init` has been run for `agent`. */
export function guarded(agent: string, files = {}, homeFiles = {}) {
  const [project, home, programs] = [scratch(files), scratch(homeFiles), installAgents()]
  const TMPDIR = join(home, 'tmp')
  mkdirSync(TMPDIR)
  const env = { HOME: home, TMPDIR, PWD: project, PATH: `${dirname(programs.node)}:${PATH}`, SHELL: '/bin/bash', LANG: 'C.UTF-8' }
  const command = (...args: string[]) => cofferdam(args, { cwd: project, env })
  expect(command('init', '--agent', agent, '--yes')).toMatchObject({ status: 0 })

  /** Starts the model, and gives the command line and the variables that run the agent against it. */
  async function prepare(steps, { prompt = 'Do the task.', args = [], approve = true, childSteps = {}, variables = {} } = {}) {
    const socket = join(scratch(), 'model.sock')
    const model = await startModel({ agent, socket, cwd: project, steps, childSteps })
    onTestFinished(model.close)
    const own = AGENTS[agent].launch({ url: 'http://127.0.0.1:8080', prompt, approve, args, home })
    const offline = [...UNSHARE, programs.node, fileURLToPath(new URL('offline.mjs', import.meta.url)), socket, programs[agent]]
    return { model, offline, args: own.args, env: { ...env, ...own.env, ...variables } }
  }

  /** Runs the agent headless. `saw` has what the model was told of each step, and `sent` every request's body. */
  async function run(...script: Parameters<typeof prepare>) {
    const { model, offline, args, env } = await prepare(...script)
    const child = spawn(offline[0], [...offline.slice(1), ...args], { cwd: project, env, stdio: ['ignore', 'pipe', 'pipe'], detached: true })
    onTestFinished(() => void (child.exitCode === null && process.kill(-child.pid, 'SIGKILL')))
    let output = ''
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text))
    await once(child, 'exit')
    return { saw: model.saw, sent: model.sent(), output }
  }

  const read = (name: string) => (existsSync(join(project, name)) ? readFileSync(join(project, name), 'utf8') : undefined)
  return { project, home, command, prepare, run, read }
}

/** Runs the agent's own interface in a terminal of tmux's. */
export function inTerminal(project: string, line: string[], env: Record<string, string>) {
  const socket = join(scratch(), 'tmux')
  const tmux = (...args: string[]) => `${spawnSync('tmux', ['-S', socket, '-f', '/dev/null', ...args], { env, cwd: project }).stdout}`
  tmux('new-session', '-d', '-x', '200', '-y', '60', ...line)
  onTestFinished(() => void tmux('kill-server'))
  const screen = () => tmux('capture-pane', '-p')
  return {
    screen,
    shows: (text: string) => expect.poll(screen, { timeout: 40_000 }).toContain(text),
    async press(...keys: string[]) {
      for (const key of keys) {
        // An interface takes keys that come at once for a paste.
        await new Promise((resolve) => setTimeout(resolve, 500))
        tmux('send-keys', key)
      }
    },
  }
}
