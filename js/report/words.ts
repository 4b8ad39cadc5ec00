// The wording shared by the terminal report and the HTML page.

import { counted, figure } from '../terminal.js'
import { type Forecast, type Row, type Summary, type Table, type Types, UTC_OFFSET } from './summary.js'

export type Tone = 'refused' | 'asked' | 'leaked' | 'masked' | 'noted'

/** Each tone's name, and the type of event that it stands for. */
export const TONES: { tone: Tone; label: string; type: string }[] = [
  { tone: 'refused', label: 'Refused', type: 'block' },
  { tone: 'asked', label: 'Asked', type: 'ask' },
  { tone: 'leaked', label: 'Let through', type: 'leak' },
  { tone: 'masked', label: 'Masked', type: 'mask' },
  { tone: 'noted', label: 'Noted', type: 'flow' },
]

export const WHERE_SETTINGS_GO =
  'Add a setting to ~/.secret-guard/config.json, or to the file that a proxy is given with --config.'
export const NO_SETTING = 'The journal names no setting that would allow this.'

type Total = { tone: Tone; count: number; label: string; detail: string }

/** What the guards did, without what those in watch mode only would have done. */
export function enforced({ types, secrets, forecast }: Summary): Types & { secrets: number } {
  const real = (type: string): number => (types[type] ?? 0) - (forecast?.types[type] ?? 0)
  return { ...types, block: real('block'), ask: real('ask'), mask: real('mask'), secrets: secrets.total - (forecast?.secrets ?? 0) }
}

export function outlook({ types: { block = 0, ask = 0 }, secrets, users, days, perWeek }: Forecast): string[] {
  const each = users > 1 ? `, or ${(perWeek / users).toFixed(1)} for each of ${users} users` : ''
  return [
    `Enforcing would interrupt about ${perWeek} times a week${each}.`,
    `In ${days} ${days === 1 ? 'day or less' : 'days'} of watching, it would have refused ${counted(block, 'call')}, asked about ${figure(ask)} and masked ${counted(secrets, 'secret')}.`,
  ]
}

export const READ_REMEDIES = 'Each setting opens what it names, so take only those that are about honest work.'

/** The share of the interruptions that a remedy would remove, and where. */
export function gainOf({ count, rule, project }: Row, { interruptions }: Forecast): string {
  return [`${Math.round((100 * count) / interruptions)} %`, rule && `rule ${rule}`, project].filter(Boolean).join(' · ')
}

export function guardOf({ user = 'unknown', machine = 'unknown', agent, mode, last }: Row): string {
  return [`${user}@${machine}`, agent, mode && 'watching', last && `last started ${moment(last)}`].filter(Boolean).join(' · ')
}

export function totals(summary: Summary): Total[] {
  const types = enforced(summary)
  const { block = 0, ask = 0, leak = 0, mask = 0, secrets } = types
  const total = (tone: Tone, count: number, noun: string, outcome: string, detail: string): Total =>
    ({ tone, count, label: `${noun}${count === 1 ? '' : 's'} ${outcome}`, detail })
  return [
    total('refused', block, 'call', 'refused', block ? 'stopped before running' : ''),
    total('asked', ask, 'call', 'needed consent', answers(types)),
    total('masked', secrets, 'secret', 'masked', mask ? `in ${counted(mask, 'result')}` : ''),
    total('leaked', leak, 'leak', 'let through', leak ? 'because onLeak is not "halt"' : ''),
  ]
}

function answers({ ask = 0, approve = 0, decline = 0 }: Types): string {
  return listed({ approved: approve, declined: decline, unanswered: ask - approve - decline })
}

/** What became of a row's calls, such as "2 refused, 1 approved". */
export function outcome({ types, mode }: Row): string {
  const { block = 0, ask = 0, leak = 0, flow = 0 } = types
  if (mode) return listed({ 'would be refused': block, 'would be asked': ask, 'let through': leak, noted: flow })
  const parts = [listed({ refused: block }), answers(types), listed({ 'let through': leak, noted: flow })]
  return parts.filter(Boolean).join(', ')
}

function listed(counts: Record<string, number>): string {
  return Object.entries(counts)
    .flatMap(([label, count]) => (count > 0 ? [`${figure(count)} ${label}`] : []))
    .join(', ')
}

export function toolOf({ server, tool }: Row): string {
  return [server, tool].filter(Boolean).join(' › ')
}

export function flowOf({ source = 'unknown', destination }: Row): string {
  return `${source} → ${destination}`
}

/** What a refusal was about. */
export function subjectOf(row: Row): string {
  return row.path ?? (row.destination ? flowOf(row) : toolOf(row) || 'a call')
}

export function contextOf(row: Row): string {
  const tool = row.path || row.destination ? toolOf(row) : ''
  return [row.rule && `rule ${row.rule}`, tool, row.last && `last ${moment(row.last)}`].filter(Boolean).join(' · ')
}

export function noticeOf(row: Row): string {
  return [toolOf(row), row.message].filter(Boolean).join(': ')
}

/** The first `limit` rows, and the table's total count beyond them. */
export function foremost({ rows, total }: Table, limit: number): { rows: Row[]; rest: number } {
  const shown = rows.slice(0, limit)
  return { rows: shown, rest: shown.reduce((rest, { count }) => rest - count, total) }
}

export function period({ events, first, last }: Summary): string {
  const zone = `${UTC_OFFSET < 0 ? '−' : '+'}${new Date(Math.abs(UTC_OFFSET) * 60_000).toISOString().slice(11, 16)}`
  const span =
    first && last ? `, ${[...new Set([moment(first), moment(last)])].join(' to ')} (UTC${UTC_OFFSET ? zone : ''})` : ''
  return counted(events, 'event') + span
}

export function skipped({ unreadable, unknown, excluded }: Summary): string {
  const parts = [
    unreadable && `${counted(unreadable, 'line')} that could not be read as an event`,
    unknown && `${counted(unknown, 'event')} of an unknown type or version`,
    excluded && `${counted(excluded, 'event')} outside the chosen time or project`,
  ]
  return unreadable + unknown + excluded > 0 ? `Skipped: ${parts.filter(Boolean).join(', and ')}.` : ''
}

/** A time as `2026-03-01 14:05`, in the local time zone. */
export function moment(time: string): string {
  return new Date(Date.parse(time) + UTC_OFFSET * 60_000).toISOString().replace('T', ' ').slice(0, -8)
}
