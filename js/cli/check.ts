import { existsSync, realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Classification, Guard } from '../../index.js'
import { native, type Profile } from '../engine/index.cjs'
import { readHttp } from '../hosts/mcp/config/http.js'
import { commandGuard } from '../hosts/mcp/config/index.js'
import { log } from '../log.js'
import { isFolder } from '../paths.js'
import { configIn, traceless } from './settings.js'
import { type Decider, deciderOf, showLayers } from './layers.js'
import { type Piece, print, printJson } from '../terminal.js'
import { parse, UsageError } from './usage.js'

const FLAGS = {
  as: { type: 'string' },
  config: { type: 'string' },
  json: { type: 'boolean' },
  root: { type: 'string' },
  rules: { type: 'string' },
  'self-test': { type: 'boolean' },
  settings: { type: 'boolean' },
  shell: { type: 'string', multiple: true },
} as const

const badge = (outcome: string): Piece => [outcome === 'allow' ? 'green' : 'red', outcome.padEnd(12)]

export async function run(args: string[]): Promise<number> {
  const { values, positionals: paths } = parse(args, FLAGS)
  const { json = false, shell: commands = [] } = values
  const [root, rulesFile] = [resolve(values.root ?? ''), values.rules === undefined ? undefined : resolve(values.rules)]
  if (!isFolder(root)) throw new UsageError('--root is not a folder')
  // The guard would wait for the file to appear, and meanwhile answer by the built-in rules.
  if (rulesFile && !existsSync(rulesFile)) throw new UsageError('--rules names a file that does not exist')
  const hasSubjects = paths.length + commands.length > 0
  const trial = trialOf(values.as, values.config)
  const config = configIn(trial ? undefined : values.config)
  if (config?.http.isAbsent === false) readHttp(config.http)
  if (values['self-test']) {
    if (hasSubjects) throw new UsageError('--self-test goes with no path and no --shell')
    if (trial) throw new UsageError('--self-test tests the settings in force, and so takes no --as')
    return (await import('./self-test/index.js')).selfTest({ config, root, rulesFile }, json)
  }
  const showsLayers = values.settings || (values.config !== undefined && !hasSubjects)
  if (!hasSubjects && !showsLayers) throw new UsageError('check needs a path, --shell COMMAND, --settings or --self-test')
  if (paths.includes('')) throw new UsageError('a path is empty')

  const guard = commandGuard(trial ?? {}, traceless({ root, rulesFile }), config)
  try {
    if (!showsLayers) for (const problem of native.hostStatus(guard).ignored) log(problem)
    const allowed = [!showsLayers || showLayers(guard, json), ...paths.map((path) => checkPath(guard, path, root, json))]
    for (const [index, command] of commands.entries())
      allowed.push(await checkCommand(guard, command, `${index}`, json))
    return allowed.every(Boolean) ? 0 : 1
  } finally {
    await guard.close()
  }
}

/** Has `file` stand in as the system's or as the project's, so that it can be tried before anybody depends on it. */
function trialOf(layer: string | undefined, file: string | undefined): Profile | undefined {
  if (layer === undefined || layer === 'user') return undefined
  if (layer !== 'system' && layer !== 'project') throw new UsageError('--as takes system, user or project')
  if (file === undefined || !existsSync(file)) throw new UsageError('--as needs --config with a file that exists')
  return { [`${layer}File`]: realpathSync(file) }
}

const named = ({ layer, file }: Decider): string => (layer === 'built-in' ? '' : `  [${[layer, file].filter(Boolean).join(': ')}]`)

function checkPath(guard: Guard, path: string, root: string, json: boolean): boolean {
  const { effect, rule, reason, layer } = guard.sgStatus({ check: path }).check as Classification
  const real = existsSync(resolve(root, path)) ? realpathSync(resolve(root, path)) : undefined
  const target = [resolve(root, path), resolve(realpathSync(root), path)].includes(real ?? '') ? undefined : real
  const why = rule ? `  (${[rule, reason].filter(Boolean).join(': ')})` : ''
  const decider = rule === undefined ? undefined : deciderOf(guard, rule, layer)
  if (json) printJson({ path, target, effect, rule, reason, ...decider })
  else print(badge(effect), path, target ? ` -> ${target}` : '', ['dim', why + (decider ? named(decider) : '')])
  return effect === 'allow'
}

/** Each command has a session of its own, or one would be read from where the last one's `cd` ended. */
async function checkCommand(guard: Guard, command: string, session: string, json: boolean): Promise<boolean> {
  const { action, rule, reason } = await guard.beforeCall({ tool: 'bash', args: { command }, session })
  const shown = guard.scrub(command).text
  const decider = rule === undefined ? undefined : deciderOf(guard, rule)
  if (json) printJson({ command: shown, action, rule, reason, ...decider })
  else print(badge(action), shown, ['dim', decider ? named(decider) : ''])
  if (reason && !json) print(' '.repeat(12), reason)
  return action === 'allow'
}
