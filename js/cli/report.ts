import { existsSync, realpathSync, statSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { log } from '../log.js'
import { isFolder } from '../paths.js'
import { page } from '../report/page/index.js'
import { defaultFolders, journalsAt, summarise } from '../report/summary.js'
import { printSummary } from '../report/text.js'
import { print, printableCopy, printJson } from '../terminal.js'
import { settingsInForce } from './settings.js'
import { parse, UsageError } from './usage.js'

const PAGE = 'cofferdam-report.html'
const FLAGS = {
  json: { type: 'boolean' },
  html: { type: 'string' },
  since: { type: 'string' },
  until: { type: 'string' },
  project: { type: 'string' },
} as const
const UNITS_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 }

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parse(withPageName(args), FLAGS)
  const selection = { since: timeIn('--since', values.since), until: timeIn('--until', values.until), project: projectIn(values.project) }
  if ((selection.since ?? 0) > (selection.until ?? Infinity)) throw new UsageError('--since is later than --until')
  const missing = positionals.find((path) => !existsSync(path))
  if (missing !== undefined) throw new Error(`${missing} does not exist`)
  const places = positionals.length > 0 ? positionals : [...defaultFolders(), ...(await configuredFolder())]
  const files = journalsAt(places.filter((place) => existsSync(place)))
  const output = values.html === undefined ? undefined : resolve(values.html || PAGE)
  // In `--html notes.txt`, the file may have been meant as a journal to read, and must not be overwritten.
  if (output && !/\.html?$/i.test(output) && statSync(output, { throwIfNoEntry: false })?.size) {
    throw new UsageError(`--html would replace ${output}; give the page a name that ends in .html`)
  }
  if (files.length === 0) {
    log(`there is no journal in ${places.join(' or ')}; no guard has run there yet`)
  }

  const summary = printableCopy(summarise(files, selection))
  // Only the user may read the page, since it names private paths as the journal does.
  if (output) writeFileSync(output, page(summary), { mode: 0o600 })
  if (values.json) printJson(summary, 2)
  else if (output) print(`Wrote ${output}`)
  else if (files.length > 0) printSummary(summary)
  return 0
}

/** The folder that `audit.dir` names. Wrong settings must not hide the journal that says so. */
async function configuredFolder(): Promise<string[]> {
  const { journalFolder } = await settingsInForce().catch(() => ({ journalFolder: undefined }))
  return journalFolder ? [journalFolder] : []
}

/** A date starts at midnight here, as the report's days do. */
function timeIn(flag: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined
  const [, count, unit = ''] = /^(\d{1,5})([mhdwHDW])$/.exec(text) ?? []
  if (count) return Math.max(0, Date.now() - Number(count) * (UNITS_MS[unit.toLowerCase()] ?? 0))
  const [, date, clock = 'T00:00'] = /^(\d{4}-\d\d-\d\d)([T ]\d\d:.*)?$/i.exec(text) ?? []
  const time = Date.parse(`${date}T${clock.slice(1)}`)
  // JavaScript would take 30 February for 2 March.
  if (time >= 0 && new Date(`${date}T00:00Z`).toISOString().startsWith(`${date}`)) return time
  throw new UsageError(`${flag} takes a date such as 2026-03-01, an ISO 8601 time, or so long ago, as in 30m, 12h, 7d or 2w`)
}

function projectIn(text: string | undefined): string | undefined {
  if (text === '') throw new UsageError('--project is empty')
  return text !== undefined && /^\.\.?([\\/]|$)/.test(text) ? realpathSync(text) : text
}

/** `--html` may come without its file, and a folder or a journal after it is something to read. */
function withPageName(args: string[]): string[] {
  const isName = (next = '-'): boolean => !/^-|\.jsonl$/i.test(next) && !isFolder(next)
  return args.map((arg, index) => (arg === '--html' && !isName(args[index + 1]) ? `--html=${PAGE}` : arg))
}
