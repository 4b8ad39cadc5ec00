// The HTTP headers in which the new protocol repeats parts of a request.

import { at, fieldsAt, type Message, textAt } from './message.js'
import { versionOf } from './protocol.js'

export const SESSION_HEADER = 'mcp-session-id'
export const VERSION_HEADER = 'mcp-protocol-version'
const ENCODED = /^=\?base64\?(.*)\?=$/
/** The parameter that `Mcp-Name` repeats, and for which methods. */
const NAME_FIELDS = {
  name: /^(tools\/call|prompts\/get|events\/(poll|stream|(un)?subscribe))$/,
  taskId: /^tasks\/(get|update|cancel)$/,
  uri: /^resources\/read$/,
}

export function encodeHeader(value: string): string {
  const isPlain = /^[\t -~]+$/.test(value) && value === value.trim() && !ENCODED.test(value)
  return isPlain ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`
}

/** Undefined for faulty base64, which another reader might decode in another way. */
export function decodeHeader(value: string): string | undefined {
  const [, base64] = ENCODED.exec(value) ?? []
  if (base64 === undefined) return value
  const bytes = Buffer.from(base64, 'base64')
  return bytes.toString('base64') === base64 ? bytes.toString() : undefined
}

/** The standard headers of a request, not yet encoded. */
export function mirroredIn(request: Message): [name: string, value: string][] {
  const { method = '', params } = request.body
  const [field] = Object.entries(NAME_FIELDS).find(([, methods]) => methods.test(method)) ?? []
  const name = field && textAt(params, field)
  const headers = { [VERSION_HEADER]: versionOf(request), 'mcp-method': method, 'mcp-name': name }
  return Object.entries(headers).filter((header): header is [string, string] => header[1] !== undefined)
}

/** The `Mcp-Param-*` headers that a tool's schema asks for, not yet encoded. */
export function paramHeaders(schema: unknown, value: unknown): [name: string, value: string][] {
  if (value === undefined || value === null) return []
  if (typeof value === 'object') {
    return Object.entries(fieldsAt(schema, 'properties')).flatMap(([key, inner]) => paramHeaders(inner, at(value, key)))
  }
  const name = textAt(schema, 'x-mcp-header')
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value)
  return name === undefined || isRounded ? [] : [[`mcp-param-${name}`, String(value)]]
}
