// Codex skips a hook until config.toml holds its hash, and `codex exec` does so without a word. The user agrees to these
// hooks in `init`, so it records that as Codex's own review would, for the guard's hooks and no others.

import { createHash } from 'node:crypto'
import { getNodeValue } from 'jsonc-parser'
import { children, member } from './document.js'
import { groupOf, ownHandlers } from './hook-list.js'
import { TomlDocument } from './toml.js'

const MARK = '# cofferdam: Codex runs only the hooks that are trusted here.'
/** One record with the line break before it, and any line that Codex has added to its table. */
const RECORD = new RegExp(String.raw`\r?\n${MARK}\r?\n\[hooks\.state\..*\r?\n(?:[a-z_]+ *=.*(?:\r?\n|$))*`, 'g')

/** The key and the hash of each of the guard's hooks in `text`, which is the content of `file`. */
export function trustRecords(file: string, text: string): [key: string, hash: string][] {
  return ownHandlers(text).map((handler) => {
    const group = groupOf(handler)
    const event = String(children(group.parent?.parent)[0]?.value).replace(/\B[A-Z]/g, '_$&').toLowerCase()
    const sorted = Object.entries({ async: false, ...getNodeValue(handler) }).sort(([a], [b]) => (a < b ? -1 : 1))
    const identity = JSON.stringify({ event_name: event, hooks: [Object.fromEntries(sorted)] })
    const place = `${children(group.parent).indexOf(group)}:${children(handler.parent).indexOf(handler)}`
    return [`${file}:${event}:${place}`, `sha256:${createHash('sha256').update(identity).digest('hex')}`]
  })
}

export function isTrusted(config: string, [key, hash]: [string, string]): boolean {
  const state = member(member(member(new TomlDocument(config).root, 'hooks'), 'state'), key)
  return member(state, 'trusted_hash')?.value === hash && member(state, 'enabled')?.value !== false
}

export function withTrust(config: string, records: [string, string][]): string {
  if (records.every((record) => isTrusted(config, record))) return config
  const rest = new TomlDocument(withoutTrust(config))
  const missing = records.filter((record) => !isTrusted(rest.text, record))
  if (missing.some(([key]) => member(member(member(rest.root, 'hooks'), 'state'), key))) {
    throw new Error('it has another record where the guard\'s hook now is; start Codex, and trust the hook under "/hooks"')
  }
  const lines = missing.map(([key, hash]) => ['', MARK, `[hooks.state.${JSON.stringify(key)}]`, `trusted_hash = "${hash}"`, ''])
  return new TomlDocument(rest.text + lines.map((record) => record.join(rest.lineBreak)).join('')).text
}

export function withoutTrust(config: string): string {
  const parts = config.split(RECORD).filter(Boolean)
  // A record may have ended a last line that had no line break, and Codex may have written more after it.
  return parts.reduce((text, part) => (text === '' || text.endsWith('\n') || /^\r?\n/.test(part) ? text + part : `${text}\n${part}`), '')
}
