// Sends events to the hook command, as an agent would.

import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { environment, ROOT, scratch } from './index.js'

export const HOOK = join(ROOT, 'dist/hosts/agents/hook.cjs')

/** A project with `files`, and a home whose resident guard ends when the test removes it. */
export function hooks(files = {}, homeFiles = {}) {
  const [project, home] = [scratch(files), scratch(homeFiles)]
  const raw = (agent: string, input: string | Buffer, { script = HOOK, variables = {} } = {}) =>
    new Promise<{ status: unknown; stdout: string; stderr: string }>((done) => {
      const options = { cwd: project, env: { ...environment(home), ...variables }, maxBuffer: 1 << 28 }
      execFile(process.execPath, [script, agent], options, (error, stdout, stderr) => done({ status: error?.code ?? 0, stdout, stderr })).stdin.end(input)
    })
  /** The hook's answer to `event`; undefined if it has none. */
  const send = async (agent: string, event: object, options?: Parameters<typeof raw>[2]) => {
    const { status, stdout, stderr } = await raw(agent, JSON.stringify({ session_id: 's', cwd: project, ...event }), options)
    if (status !== 0) throw new Error(stderr)
    return stdout ? JSON.parse(stdout) : undefined
  }
  const run = join(home, '.secret-guard/run')
  return { project, home, run, raw, send, pid: () => Number(readFileSync(join(run, 'resident.pid'), 'utf8')) }
}

export const pre = (tool_name: string, tool_input: object, tool_use_id = 'id') => ({ hook_event_name: 'PreToolUse', tool_name, tool_input, tool_use_id })
export const post = (call: object, tool_response: unknown) => ({ ...call, hook_event_name: 'PostToolUse', tool_response })

/** A process that has ended counts as gone even if nobody has reaped it. */
export function isRunning(pid: number) {
  try {
    process.kill(pid, 0)
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}
