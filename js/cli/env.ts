import { commandGuard } from '../hosts/mcp/config/index.js'
import { log } from '../log.js'
import { print } from '../terminal.js'
import type { Guard } from '../../index.js'
import { configIn, traceless } from './settings.js'
import { parse, UsageError } from './usage.js'

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parse(args, { generate: { type: 'boolean' } })
  const [action, file, assignment, ...more] = positionals
  const isView = action === 'view' && assignment === undefined && !values.generate
  const isSet = action === 'set' && assignment?.includes('=') === !values.generate && more.length === 0
  if (!file || !(isView || isSet)) throw new UsageError('env takes view FILE, set FILE KEY=VALUE or set FILE KEY --generate')
  const guard = commandGuard({}, traceless({ root: process.cwd(), restore: false, allowedTools: [] }), configIn(undefined))
  try {
    return isView ? view(guard, file) : await set(guard, file, assignment ?? '')
  } finally {
    await guard.close()
  }
}

function view(guard: Guard, file: string): number {
  const { keys, warnings } = guard.inspect('sg_view', { file })
  for (const { key, value } of keys) print(`${key}=${value}`)
  for (const { line, code } of warnings) log(`line ${line}: ${code}`)
  return 0
}

async function set(guard: Guard, file: string, assignment: string): Promise<number> {
  const [key, ...value] = assignment.split('=')
  const args = value.length > 0 ? { file, key, value: value.join('=') } : { file, key, generate: true }
  const verdict = await guard.beforeCall({ tool: 'sg_set', args })
  if (verdict.action === 'deny') throw new Error(verdict.reason)
  // Either the user typed this command, or the guard in front of the agent that did has asked them.
  if (verdict.action === 'ask') guard.resolve(verdict.id, true, 'once')
  const { change, previous, note } = guard.inspect('sg_set', args)
  print(`${change} ${key}`, previous ? `, which was ${previous}` : '', note ? `; ${note}` : '')
  return 0
}
