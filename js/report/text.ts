// The report for a terminal.

import { counted, figure, print, type Style } from '../terminal.js'
import type { Row, Summary, Table } from './summary.js'
import * as words from './words.js'

type Wording = (row: Row) => string

const ROWS = 8
const COLOURS: Partial<Record<words.Tone, Style>> = { refused: 'red', asked: 'yellow', masked: 'green', leaked: 'red' }

export function printSummary(summary: Summary): void {
  print(['bold', 'cofferdam report'], `  ${words.period(summary)}`)
  if (words.skipped(summary)) print(['yellow', words.skipped(summary)])
  print()
  const width = Math.max(5, figure(Math.max(summary.events, summary.secrets.total)).length + 2)
  const column = (count: number): string => `${figure(count).padStart(width)}  `
  const indent = ' '.repeat(width + 2)
  const { forecast } = summary
  for (const { tone, count, label, detail } of words.totals(summary).filter(({ count }) => count > 0 || !forecast)) {
    print([(count > 0 && COLOURS[tone]) || 'dim', column(count)], label, ['dim', detail && ` (${detail})`])
  }

  const section = (title: string, table: Table, name: Wording, aside?: Wording, more?: (row: Row) => void): void => {
    if (table.total === 0) return
    // A machine that is missing from the guards is taken for unguarded, so that list is never cut.
    const { rows, rest } = words.foremost(table, table === summary.guards ? Infinity : ROWS)
    print()
    print(['bold', title])
    for (const row of rows) {
      print(column(row.count), name(row), ['dim', aside ? `  (${aside(row)})` : ''])
      more?.(row)
    }
    if (rest > 0) print(['dim', `${column(rest)}more`])
  }
  if (forecast) {
    for (const line of words.outlook(forecast)) print(line)
    section('Settings that would remove the commonest', forecast.remedies, ({ setting = '' }) => setting, (row) => words.gainOf(row, forecast))
    if (forecast.remedies.total > 0) print(indent, ['dim', words.READ_REMEDIES])
    section('No setting removes these', forecast.unavoidable, ({ rule = '' }) => rule)
  }
  const context = (row: Row): void => print(indent, ['dim', words.contextOf(row)])
  section('Refused or asked, latest first', summary.refusals, words.subjectOf, words.outcome, (row) => {
    context(row)
    print(indent, row.setting ? `to allow: ${row.setting}` : (row.message ?? words.NO_SETTING))
  })
  section('Leaks let through', summary.leaks, words.subjectOf, undefined, context)
  section('Flows', summary.flows, words.flowOf, words.outcome)
  section('By rule', summary.rules, ({ rule = '' }) => rule)
  section('By tool', summary.tools, words.toolOf)
  section(forecast ? 'Secrets found' : 'Secrets masked', summary.secrets, ({ secret = '' }) => secret)
  section('Guards started', summary.guards, words.guardOf)
  section('Notices', summary.notices, (row) => `${row.type}: ${words.noticeOf(row)}`)
  print()
  if (summary.refusals.rows.some(({ setting }) => setting)) print(['dim', words.WHERE_SETTINGS_GO])
  print(['dim', `Read from ${counted(summary.files.length, 'file')}. --html and --json list more.`])
}
