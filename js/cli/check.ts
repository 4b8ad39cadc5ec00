import { existsSync, realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Classification, Guard } from '../../index.js'
import { readHttp } from '../hosts/mcp/config/http.js'
import { commandGuard } from '../hosts/mcp/config/index.js'
import { isFolder } from '../paths.js'
import { configIn, TRACELESS } from './settings.js'
import { type Piece, print, printJson } from '../terminal.js'
import { parse, UsageError } from './usage.js'

const FLAGS = {
  config: { type: 'string' },
  json: { type: 'boolean' },
  root: { type: 'string' },
  rules: { type: 'string' },
  'self-test': { type: 'boolean' },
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
  const config = configIn(values.config)
  if (config?.http.isAbsent === false) readHttp(config.http)
  if (values['self-test']) {
    if (paths.length + commands.length > 0) throw new UsageError('--self-test goes with no path and no --shell')
    return (await import('./self-test/index.js')).selfTest({ config, root, rulesFile }, json)
  }
  if (paths.length + commands.length === 0) throw new UsageError('check needs a path, --shell COMMAND or --self-test')
  if (paths.includes('')) throw new UsageError('a path is empty')

  const flags = { options: { root, rulesFile, ...TRACELESS }, unsets: ['auditors'] }
  const guard = commandGuard({}, flags, config)
  try {
    const allowed = paths.map((path) => checkPath(guard, path, root, json))
    for (const [index, command] of commands.entries())
      allowed.push(await checkCommand(guard, command, `${index}`, json))
    return allowed.every(Boolean) ? 0 : 1
  } finally {
    await guard.close()
  }
}

function checkPath(guard: Guard, path: string, root: string, json: boolean): boolean {
  const { effect, rule, reason } = guard.sgStatus({ check: path }).check as Classification
  const real = existsSync(resolve(root, path)) ? realpathSync(resolve(root, path)) : undefined
  const target = [resolve(root, path), resolve(realpathSync(root), path)].includes(real ?? '') ? undefined : real
  const why = rule ? `  (${[rule, reason].filter(Boolean).join(': ')})` : ''
  if (json) printJson({ path, target, effect, rule, reason })
  else print(badge(effect), path, target ? ` -> ${target}` : '', ['dim', why])
  return effect === 'allow'
}

/** Each command has a session of its own, or one would be read from where the last one's `cd` ended. */
async function checkCommand(guard: Guard, command: string, session: string, json: boolean): Promise<boolean> {
  const { action, rule, reason } = await guard.beforeCall({ tool: 'bash', args: { command }, session })
  const shown = guard.scrub(command).text
  if (json) printJson({ command: shown, action, rule, reason })
  else print(badge(action), shown)
  if (reason && !json) print(' '.repeat(12), reason)
  return action === 'allow'
}
