// Plans the edits that `init` makes to each server in one client's configuration.

import { applyEdits, type Edit, type Node } from 'jsonc-parser'
import { isFile } from '../paths.js'
import { children, Document, member, members, replacement } from './document.js'
import type { Launcher } from './launcher.js'
import { managedObstacle } from './managed.js'
import { guardRemote, isRemote, obstacleToRemote, unguardRemote } from './remote.js'
import { TomlDocument } from './toml.js'

export interface Outcome {
  /** What happens to the server, or why nothing does. */
  note: string
  /** Only what changes. The server's own arguments and variables may be secrets, and are never shown. */
  diff?: string[]
  edits?: Edit[]
  /** Whether the server is left unguarded. */
  isLeft?: boolean
  /** Whether it is guarded before these edits. */
  isGuarded?: boolean
  /** What the proxy calls the server, if init started it. */
  id?: string
}

export interface Plan {
  servers: (Outcome & { label: string })[]
  text: string
}

interface Entry {
  name: string
  node: Node
  command: Node
  args: Node | undefined
  words: string[]
}

/** With a launcher, puts the proxy in front of each server in `text`; without one, takes it away. */
export function plan(text: string, launcher: Launcher | undefined, file = ''): Plan {
  const Format = file.toLowerCase().endsWith('.toml') ? TomlDocument : Document
  const document = new Format(text)
  const isClaudes = /(^|[\\/])\.(mcp|claude)\.json$/.test(file)
  const outcomeFor = (name: string, node: Node): Outcome => {
    const [command, args] = [member(node, 'command'), member(node, 'args')]
    if (command?.type !== 'string' || !command.value) return launcher ? withoutCommand(document, node, name, launcher) : UNTOUCHED
    const words = args?.type === 'array' ? children(args).map(({ value }) => String(value)) : []
    const entry = { name, node, command, args, words }
    return launcher ? guard(document, entry, launcher) : unguard(document, entry)
  }
  const servers = serversIn(document.root).map(({ name, label, node }) => {
    const [outcome, command] = [outcomeFor(name, node), member(node, 'command')]
    const line = command && [command, ...children(member(node, 'args'))].map(({ value }) => String(value))
    const obstacle = isClaudes && outcome.note.startsWith('guard') && managedObstacle(name, line)
    return { label, ...(obstacle ? left(obstacle) : outcome) }
  })
  const edits = servers.flatMap((server) => server.edits ?? [])
  // Parse the result again, so that a faulty edit never reaches the file.
  return { servers, text: new Format(applyEdits(text, edits)).text }
}

function serversIn(root: Node | undefined): { name: string; label: string; node: Node }[] {
  const within = (holder: Node | undefined, where = ''): ReturnType<typeof serversIn> =>
    ['mcpServers', 'servers', 'mcp_servers']
      .flatMap((key) => members(member(holder, key)))
      .filter(([, node]) => node.type === 'object')
      .map(([name, node]) => ({ name, label: name + where, node }))
  return [
    // VS Code's settings.json, and its workspace files.
    ...[root, member(root, 'mcp'), member(member(root, 'settings'), 'mcp')].flatMap((holder) => within(holder)),
    ...members(member(root, 'projects')).flatMap(([folder, project]) => within(project, ` (in ${folder})`)),
  ]
}

const UNTOUCHED: Outcome = { note: 'not changed by init' }
const left = (why: string): Outcome => ({ note: `NOT GUARDED: ${why}`, isLeft: true })
const quoted = (words: string[]): string => words.map((word) => JSON.stringify(word)).join(', ')

function withoutCommand(document: Document, node: Node, name: string, launcher: Launcher): Outcome {
  const obstacle = isRemote(node) && !member(node, 'command') ? obstacleToRemote(node) : 'it has no "command"'
  if (obstacle) return left(obstacle)
  const { edits, words } = guardRemote(document, node, name.replace(/^-+/, ''), launcher)
  const diff = ['- its address', `+ "command": ${quoted([launcher.node])}`, `+ "args": [${quoted(words)}, its address]`]
  return { note: 'guard. If it wants a sign-in, cofferdam will open your browser once', diff, edits }
}

function guard(document: Document, entry: Entry, launcher: Launcher): Outcome {
  const { name, command, args } = entry
  if (ownWords(entry) > 0 || (startsProxy(entry.words) && entry.words.includes('--url'))) return { ...repoint(entry, launcher), id: nameIn(entry) }
  if (isGuardedByHand(entry)) return { note: 'already guarded', isGuarded: true, id: nameIn(entry) }
  const obstacle = obstacleTo(entry)
  if (obstacle) return left(obstacle)
  // A leading dash would turn the name into an option. `--name=ID` tells `--undo` that the entry had no "args".
  const id = name.replace(/^-+/, '')
  const added = `${quoted([launcher.script, 'proxy', ...(args ? ['--name', id] : [`--name=${id}`]), '--'])}, ${document.source(command)}`
  return {
    note: 'guard',
    diff: [
      `- "command": ${document.source(command)}`,
      `+ "command": ${quoted([launcher.node])}`,
      `+ "args": [${added}${entry.words.length > 0 ? ', …' : ''}]`,
    ],
    edits: [
      replacement(command, quoted([launcher.node])),
      args ? document.prepend(args, added) : document.addAfter(command, 'args', `[${added}]`),
    ],
  }
}

function obstacleTo({ node, command, args }: Entry): string | undefined {
  if (args && args.type !== 'array') return 'its "args" is not a list'
  if (member(node, 'url')) return 'it has both "command" and "url"; remove one'
  if (member(node, 'sandboxEnabled')?.value === true)
    return "VS Code's sandbox would keep the proxy from its state in the home folder"
  if (member(member(node, 'dev'), 'debug')) return "VS Code's debugger would attach to the proxy; remove \"dev.debug\" once you are done"
  // Some clients split such a line, but the proxy would look for a program of that name.
  const [, program] = /^(\S+)\s/.exec(command.value) ?? []
  const isLine = program && (!/[\\/]|\$\{/.test(program) || (isFile(program) && !isFile(command.value)))
  return isLine ? 'its "command" is a whole command line; move the arguments to "args" and run init again' : undefined
}

/** Updates a guarded entry's paths, since Node or cofferdam may have moved since it was written. */
function repoint({ command, args }: Entry, { node, script }: Launcher): Outcome {
  const wanted = [[command, node], [children(args)[0] ?? command, script]] as const
  const stale = wanted.filter(([old, now]) => old.value !== now)
  if (stale.length === 0) return { note: 'already guarded', isGuarded: true }
  return {
    note: 'point to this installation',
    isGuarded: stale.every(([old]) => isFile(old.value)),
    diff: stale.flatMap(([old, now]) => [`- ${quoted([old.value])}`, `+ ${quoted([now])}`]),
    edits: stale.map(([old, now]) => replacement(old, quoted([now]))),
  }
}

function unguard(document: Document, entry: Entry): Outcome {
  const { command, args, words } = entry
  const restoring = args && startsProxy(words) && unguardRemote(document, entry.node, command, args)
  if (restoring) return { note: 'take the proxy away', diff: [`- "command": ${document.source(command)}`, '+ its address'], edits: restoring }
  const count = ownWords(entry)
  const original = children(args)[count - 1]
  if (!args || !original) return UNTOUCHED
  const hadNoArgs = count === words.length && words.slice(0, count - 1).some((word) => word.startsWith('--name='))
  const removal = hadNoArgs ? document.remove(args) : document.dropFirst(args, count)
  return {
    note: 'take the proxy away',
    diff: [
      `- "command": ${document.source(command)}`,
      `- "args": [${quoted(words.slice(0, count))}${count < words.length ? ', …' : ''}]`,
      `+ "command": ${document.source(original)}`,
    ],
    edits: [replacement(command, document.source(original)), removal],
  }
}

/** How many leading arguments belong to the proxy, up to and including the server's command; 0 if init wrote none. */
function ownWords({ words }: Entry): number {
  const dashes = words.indexOf('--')
  const isOwn = startsProxy(words) && dashes > 0 && words.slice(0, dashes).some((word) => /^--name(=|$)/.test(word))
  return isOwn && dashes + 1 < words.length ? dashes + 2 : 0
}

function nameIn({ words }: Entry): string | undefined {
  const at = words.findIndex((word) => /^--name(=|$)/.test(word))
  return words[at]?.slice('--name='.length) || (at < 0 ? undefined : words[at + 1])
}

function startsProxy([script = '', subcommand]: string[]): boolean {
  return /[\\/]dist[\\/]cli[\\/]main\.js$/.test(script) && subcommand === 'proxy'
}

function isGuardedByHand({ command, words }: Entry): boolean {
  const line: string[] = [command.value, ...words]
  const runs = (word: string, next = ''): boolean =>
    /(^|[\\/])cofferdam(@[\w.^~-]+|\.cmd|\.exe)?$/.test(word) && /^(proxy|serve)$/.test(next)
  return startsProxy(words) || line.some((word, index) => runs(word, line[index + 1]))
}
