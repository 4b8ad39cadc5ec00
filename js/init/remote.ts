// Turns a remote server's entry into one that starts the proxy with `--url`, and back again.
//
// Only keys and values are swapped where they stand. "headers" becomes "env", so that a client expands its variables as
// before, and no key is put on a command line.

import type { Edit, Node } from 'jsonc-parser'
import { children, type Document, member, members, replacement } from './document.js'
import type { Launcher } from './launcher.js'

const ADDRESS_KEYS = ['url', 'serverUrl', 'httpUrl']
const HEADER_KEYS = ['headers', 'http_headers']
/** Each has the client get or choose the login in a way of its own. */
const CLIENT_LOGINS = /^(oauth|auth|authProviderType|headersHelper|bearer_token|bearer_token_env_var|env_http_headers|scopes|oauth_resource|env|args)$/

export function isRemote(entry: Node): boolean {
  return ADDRESS_KEYS.some((key) => member(entry, key))
}

export function obstacleToRemote(entry: Node): string | undefined {
  const [address, ...others] = ADDRESS_KEYS.flatMap((key) => member(entry, key) ?? [])
  const own = members(entry).find(([key]) => CLIENT_LOGINS.test(key))?.[0]
  if (address?.type !== 'string' || others.length > 0) return 'it is remote, and has no single address'
  const transports = ['type', 'transport'].map((key) => String(member(entry, key)?.value ?? 'http'))
  if (/^wss?:/i.test(address.value) || transports.some((it) => !/http|sse|remote/i.test(it))) return 'it is remote, on another transport than HTTP'
  if (transports.includes('sse') || /\/sse\/?(\?|$)/.test(address.value)) {
    return "it is remote, on the older HTTP+SSE transport; use the server's Streamable HTTP address"
  }
  return own && `it is remote, and its "${own}" is for the client; use "cofferdam proxy --url" or "--config" by hand`
}

function keyOf(value: Node): Node {
  return children(value.parent)[0] ?? value
}

/** Gives the property of `value` the name `key`, quoted if the old name was. */
function renaming(document: Document, value: Node, key: string): Edit {
  const [quote = ''] = /^["']/.exec(document.source(keyOf(value))) ?? []
  return replacement(keyOf(value), quote + key + quote)
}

/** The edits that guard `entry`, and the words that they put before its address. */
export function guardRemote(document: Document, entry: Node, id: string, { node, script }: Launcher): { edits: Edit[]; words: string[] } {
  const find = (keys: string[]): [string, Node] | [] => members(entry).findLast(([key]) => keys.includes(key)) ?? []
  const [[addressKey, address = entry], [headersKey, headers], [, type]] = [find(ADDRESS_KEYS), find(HEADER_KEYS), find(['type'])]
  const was = `--was=${[addressKey, type?.value, headersKey].join(',')}`
  const words = [script, 'proxy', '--name', id, was, ...members(headers).flatMap(([name]) => ['--header', name]), '--url']
  const args = `[${[...words.map((word) => JSON.stringify(word)), document.source(address)].join(', ')}]`
  const edits = [renaming(document, address, 'command'), replacement(address, JSON.stringify(node)), document.addAfter(address, 'args', args)]
  if (type) edits.push(replacement(type, '"stdio"'))
  if (headers) edits.push(renaming(document, headers, 'env'))
  return { edits, words }
}

/** The edits that undo `guardRemote`; undefined unless the entry's `args` are its work. */
export function unguardRemote(document: Document, entry: Node, command: Node, args: Node): Edit[] | undefined {
  const words = children(args)
  const was = words.map(({ value }) => /^--was=(\w+),([\w-]*),(\w*)$/.exec(value)).find(Boolean)
  const address = words[words.findIndex(({ value }) => value === '--url') + 1]
  if (!was || !address) return undefined
  const [[, addressKey = '', oldType, headersKey], type, env] = [was, member(entry, 'type'), member(entry, 'env')]
  const edits = [renaming(document, command, addressKey), replacement(command, document.source(address)), document.remove(args)]
  if (type) edits.push(replacement(type, JSON.stringify(oldType || 'http')))
  if (env && headersKey) edits.push(renaming(document, env, headersKey))
  return edits
}
