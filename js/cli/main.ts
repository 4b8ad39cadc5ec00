#!/usr/bin/env node

import { createRequire } from 'node:module'
import { usage, UsageError } from './usage.js'

type Command = () => Promise<{ run(args: string[]): Promise<number> }>

const require = createRequire(import.meta.url)
const COMMANDS = new Map<string, Command>([
  ['proxy', () => import('./proxy.js')],
  ['serve', () => import('./serve.js')],
  ['init', () => import('./init.js')],
  ['status', () => import('./status.js')],
  ['report', () => import('./report.js')],
  ['scrub', () => import('./scrub.js')],
  ['env', () => import('./env.js')],
  ['allow', () => import('./allow.js')],
  ['check', () => import('./check.js')],
])

async function main([name, ...args]: string[]): Promise<number> {
  if (name === '--version' || name === '-V') {
    process.stdout.write(`${require('../../package.json').version}\n`)
    return 0
  }
  const own = [name, ...(args.includes('--') ? args.slice(0, args.indexOf('--')) : args)]
  if (name === 'help' || own.includes('--help') || own.includes('-h')) {
    process.stdout.write(usage(name === 'help' ? args[0] : name))
    return 0
  }
  try {
    // Left to an import, a missing binary would end the process with a stack trace.
    require('../engine/addon.cjs')
  } catch (error) {
    process.stderr.write(`${(error as Error).message}\n`)
    return 1
  }
  const command = COMMANDS.get(name ?? '')
  if (!command) throw new UsageError(name === undefined ? 'no command was given' : `"${name}" is not a command`)
  return (await command()).run(args)
}

async function exitCodeFor(error: unknown): Promise<number> {
  const { log, messageOf } = await import('../log.js')
  log(messageOf(error))
  if (error instanceof UsageError) process.stderr.write(`\n${usage(process.argv[2])}`)
  return error instanceof UsageError || (error as { code?: string }).code === 'ERR_COFFERDAM_CONFIG' ? 2 : 1
}

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` has all that it wanted, and the exit code still tells the answer.
  if (error.code === 'EPIPE') return
  process.stderr.write(`cofferdam: cannot write the output (${error.code})\n`)
  process.on('exit', () => (process.exitCode = 1))
})
process.exitCode = await main(process.argv.slice(2)).catch(exitCodeFor)
