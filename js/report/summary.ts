// Finds journals, and has the core sum them up.

import { readdirSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { native } from '../engine/index.cjs'
import { isFolder } from '../paths.js'

/** A count for each type of event that there was. */
export type Types = Partial<Record<string, number>>

export interface Row extends Partial<Record<Field, string>> {
  /** A question and its answer count once. */
  count: number
  types: Types
  last: string | null
}

type Field = 'type' | 'rule' | 'server' | 'tool' | 'path' | 'source' | 'destination' | 'setting' | 'secret' | 'message' | Actor
type Actor = 'user' | 'machine' | 'project' | 'agent' | 'mode'

export interface Table {
  total: number
  /** The part of `total` that is in no row. */
  unlisted: number
  rows: Row[]
}

type TableName = 'refusals' | 'leaks' | 'flows' | 'rules' | 'tools' | 'secrets' | 'notices' | 'guards'

/** What guards in watch mode would have done. These events are in the summary's other counts too. */
export interface Forecast {
  types: Types
  interruptions: number
  secrets: number
  users: number
  days: number
  perWeek: number
  remedies: Table
  unavoidable: Table
}

export interface Summary extends Record<TableName, Table> {
  files: string[]
  events: number
  types: Types
  unreadable: number
  unknown: number
  excluded: number
  forecast?: Forecast
  first: string | null
  last: string | null
  timeline: { stepSeconds: number; steps: { start: string; types: Types }[] }
}

const LOGS = '.secret-guard/logs'
const JOURNAL = /^events(\.\d+)?\.jsonl$/
/** Enough for a folder for each machine, with one for each user in it. */
const MAX_DEPTH = 3

/** Minutes east of Greenwich, now. One offset serves the whole report, so that its steps are equal. */
export const UTC_OFFSET = 0 - new Date().getTimezoneOffset()

export function defaultFolders(): string[] {
  return [...new Set([resolve(LOGS), join(homedir(), LOGS)])]
}

/** The files that `paths` are or hold, each once. A folder may be a journal's, the state folder, a workspace, or hold many of those. */
export function journalsAt(paths: string[]): string[] {
  const journalsIn = (folder: string): string[] =>
    readdirSync(folder).filter((name) => JOURNAL.test(name)).sort().map((name) => join(folder, name))
  const foldersAt = (path: string): string[] => ['', 'logs', LOGS].map((inner) => resolve(path, inner)).filter(isFolder)
  const within = (folder: string, depth: number): string[] => {
    const own = foldersAt(folder).flatMap(journalsIn)
    if (own.length > 0 || depth === MAX_DEPTH) return own
    const inner = readdirSync(folder, { withFileTypes: true }).filter((it) => it.isDirectory() && !/^(\.git|node_modules)$/.test(it.name))
    return inner.map(({ name }) => name).sort().flatMap((name) => within(join(folder, name), depth + 1))
  }
  const files = paths.flatMap((path) => (isFolder(path) ? within(path, 0) : [resolve(path)]))
  return [...new Map(files.map((file) => [identity(file), file])).values()]
}

function identity(file: string): string {
  const { dev, ino } = statSync(file, { bigint: true })
  // Some network drives number no files.
  return ino === 0n ? resolve(file) : `${dev}:${ino}`
}

export function summarise(files: string[], selection: { since?: number; until?: number; project?: string } = {}): Summary {
  return { ...(native.summariseJournals(files, { ...selection, utcOffset: UTC_OFFSET }) as Omit<Summary, 'files'>), files }
}
