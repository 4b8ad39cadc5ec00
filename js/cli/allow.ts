import type { NewPin, Offer } from '../../binding.cjs'
import { native } from '../engine/index.cjs'
import { agrees, print } from '../terminal.js'
import { settingsInForce } from './settings.js'
import { parse, UsageError } from './usage.js'

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parse(args, { yes: { type: 'boolean', short: 'y' } })
  const [id, ...more] = positionals
  if (id === undefined || more.length > 0) throw new UsageError('allow takes the one id that a refusal gave')
  const offer = native.offer(id, false)
  if (!offer.pin && (await isOverruled(offer))) throw new Error("the system's settings allow no such exception, so nothing was saved")
  if (offer.pin) showPin(offer.pin)
  else showSetting(offer)
  if (!values.yes && !(await agrees('Allow it?'))) return 1
  native.offer(id, true)
  print('Saved. Guards that are running take it up with their next call.')
  if (offer.pin) print('A client shows it once it has listed the tools again, or has reconnected.')
  return 0
}

/** The system's file may have been changed since the offer was made. */
async function isOverruled({ file, setting }: Offer): Promise<boolean> {
  const { ignored } = await settingsInForce({ file, layer: { tier: 'user', file, options: setting } })
  return ignored.some((problem) => problem.startsWith(file))
}

function showSetting({ file, project, setting }: Offer): void {
  const { allow = [], approved = [] } = setting as { allow?: string[]; approved?: { what: string; to: string }[] }
  print(['bold', project === '*' ? 'In every project' : `In ${project}`], ', an agent may:')
  for (const path of allow) print(`  read and change ${path}, whose secrets stay masked`)
  for (const { what, to } of approved) print(`  ${/^(the )?changes?\b/.test(what) ? 'make' : 'send'} ${what} to ${to}`)
  print(['dim', `This adds ${JSON.stringify(setting)} to "projects" in ${file}.`])
}

function showPin({ summary, difference }: NewPin): void {
  print(['bold', summary.replace(/^t/, 'T')], ' The server wrote these lines, and the agent would read them:')
  for (const line of difference) print([line.startsWith('+') ? 'green' : 'red', line])
}
