import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { AGENTS, isFound } from '../init/agents.js'
import { type Change, changeTo, type Target, targetsOf } from '../init/change.js'
import { createText, removeFile, replaceText } from '../init/files.js'
import { isTemporary, type Launcher, thisInstallation } from '../init/launcher.js'
import { isShared, projectPlaces, TITLES, userPlaces } from '../init/places.js'
import type { Plan } from '../init/plan.js'
import { log, messageOf } from '../log.js'
import { isFolder } from '../paths.js'
import { counted, agrees, print } from '../terminal.js'
import { settingsProblem } from './settings.js'
import { parse, UsageError } from './usage.js'

const FLAGS = { yes: { type: 'boolean', short: 'y' }, undo: { type: 'boolean' }, agent: { type: 'string', multiple: true } } as const
const IN_A_CACHE =
  'this copy of cofferdam is in a cache, and the servers and agents will stop when that is cleared; install it and run init again'

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parse(args, FLAGS)
  const launcher = values.undo ? undefined : thisInstallation()
  const failed: Target[] = []
  const attempt = <T>(target: Target, step: () => T): T[] => {
    try {
      return [step()]
    } catch (error) {
      failed.push(target)
      log(`${target.file}: ${messageOf(error)}; the file was left as it is`)
      return []
    }
  }

  const changes = targetsFor(positionals, values.agent).flatMap((target) => attempt(target, () => changeTo(target, launcher)))
  changes.forEach((change) => show(change, launcher))
  const pending = changes.filter(({ before, after }) => before !== after)
  let done: Change[] = []
  if (pending.length > 0) {
    if (launcher && isTemporary(launcher)) log(IN_A_CACHE)
    if (!values.yes && !(await agrees(`Change ${counted(pending.length, 'file')}?`))) return 1
    done = pending.flatMap((change) => attempt(change, () => apply(change, launcher)))
  }
  conclude(changes, done, failed, launcher)
  const problem = launcher && (await settingsProblem())
  if (problem) print(['yellow', `But ${problem.text}.`])
  return failed.length > 0 || problem?.isBroken || changes.some(({ servers }) => servers.some(({ isLeft }) => isLeft)) ? 1 : 0
}

function targetsFor(paths: string[], names: string[] | undefined): Target[] {
  const chosen = names?.map((name) => {
    const agent = AGENTS.find((it) => it === name.toLowerCase())
    if (!agent) throw new UsageError(`--agent takes one of ${AGENTS.join(', ')}`)
    return agent
  })
  const usual = [...userPlaces(), ...projectPlaces('.')].filter(({ client }) => chosen?.some((it) => TITLES[it] === client) ?? true)
  const sought = paths.length > 0 ? paths.filter(isFolder).flatMap(projectPlaces) : usual
  const named = paths.filter((path) => !isFolder(path)).map((path) => ({ file: resolve(path) }))
  const agents = chosen ?? (paths.length > 0 ? [] : AGENTS.filter(isFound))
  const targets = targetsOf(agents, [...sought.filter(({ file }) => existsSync(file)), ...named])
  if (targets.length > 0) return targets
  print('Looked for:')
  for (const { file } of sought) print(`  ${file}`)
  throw new Error("found no coding agent and no MCP client's configuration; name yours: cofferdam init FILE, or --agent NAME")
}

function outcomesOf({ hooks, servers }: Change): Plan['servers'] {
  return hooks ? [hooks, ...servers] : servers
}

function show(change: Change, launcher: Launcher | undefined): void {
  const { client, file, before, after } = change
  if (before === undefined && after === undefined) return
  print(['bold', client ? `${client}  ` : ''], file)
  if (outcomesOf(change).length === 0) print(['dim', '  no servers under "mcpServers" or "servers"'])
  for (const { label, note, diff = [], isLeft } of outcomesOf(change)) {
    print('  ', ['bold', label], ': ', isLeft ? ['yellow', note] : note)
    for (const line of diff) print('    ', [line.startsWith('+') ? 'green' : 'red', line])
  }
  if (launcher && isShared(file) && before !== after) {
    print(['yellow', '  These paths are for this machine. If others share this file, do not commit the change.'])
  }
  print()
}

/** Plans again, since a client that is running may have saved the file while the user was reading. */
function apply(shown: Change, launcher: Launcher | undefined): Change {
  const fresh = changeTo(shown, launcher)
  const { file, before, after } = fresh
  const diffsOf = ({ servers }: Change): string => JSON.stringify(servers.flatMap(({ label, diff }) => (diff ? [[label, diff]] : [])))
  if (diffsOf(shown) !== diffsOf(fresh)) throw new Error('its servers have changed since they were shown, so run init again')
  if (after === undefined) {
    removeFile(file)
    print(`Removed ${file}`)
  } else if (before === undefined) {
    createText(file, after)
    print(`Created ${file}`)
  } else {
    const backup = replaceText(file, before, after)
    print(`Changed ${file}`)
    print(['dim', `  backup: ${backup}`])
  }
  return shown
}

function conclude(changes: Change[], done: Change[], failed: Target[], launcher: Launcher | undefined): void {
  const servers = done.flatMap((change) => change.servers.filter(({ edits }) => edits)).length
  const whole = done.filter(({ hooks, agent }) => hooks?.edits && !failed.some((it) => it.agent === agent))
  const agents = [...new Set(whole.map(({ client }) => client))].join(', ')
  const left = changes.flatMap((change) => change.servers.filter(({ isLeft }) => isLeft)).length
  if (done.length === 0) print('Nothing was changed.')
  if (agents) print(`${launcher ? 'Guarded' : 'Took the guard out of'} ${agents}. This takes effect in new sessions.`)
  if (servers > 0) {
    const what = `${launcher ? 'Guarded' : 'Took the proxy away from'} ${counted(servers, 'server')}.`
    print(`${what} Restart your MCP client for this to take effect.`)
  }
  if (left > 0) print(['yellow', `Left without a guard: ${counted(left, 'server')}, marked above.`])
  if (launcher && done.length > 0) {
    print('"cofferdam status" shows what is guarded, "cofferdam report" what the guard does, and "cofferdam init --undo" takes it away.')
  }
}
