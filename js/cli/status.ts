import { type Entry, status } from '../init/status.js'
import { print, printJson } from '../terminal.js'
import { settingsProblem } from './settings.js'
import { parse, UsageError } from './usage.js'

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parse(args, { json: { type: 'boolean' } })
  if (positionals.length > 0) throw new UsageError('status takes no path; run it in the project')
  const [{ agents, servers }, problem] = [status(), await settingsProblem()]
  const problems = problem ? [problem.text] : []
  if (problem) for (const entry of [...agents, ...servers]) entry.guarded = false
  if (agents.length + servers.length === 0) problems.push("found no coding agent and no MCP client's server")
  const guarded = problems.length === 0 && [...agents, ...servers].every((entry) => entry.guarded)
  if (values.json) printJson({ version: 1, guarded, problems, agents, servers }, 2)
  else {
    for (const agent of agents) show(agent.client, agent)
    for (const server of servers) show(`${server.client}, server ${server.name}`, server)
    for (const text of problems) print(['red', text])
  }
  return guarded ? 0 : 1
}

function show(title: string, { guarded, problems, open, lastCall }: Entry): void {
  const seen = lastCall ? `last call ${new Date(lastCall).toLocaleString('sv')}` : 'no call seen yet'
  print(['bold', title], ': ', guarded ? ['green', 'guarded'] : ['red', 'NOT GUARDED'], ['dim', `, ${seen}`])
  for (const problem of problems) print(['yellow', `  ${problem}`])
  for (const gap of guarded ? open : []) print(['dim', `  open: ${gap}`])
}
