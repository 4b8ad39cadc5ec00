// JSON-RPC messages that keep the bytes they arrived as. An edit changes one member and leaves the rest as it was.

import { native } from '../../../engine/index.cjs'

export type Fields = Record<string, unknown>

export interface Failure {
  code: number
  message: string
  data?: unknown
}

/** The members that the proxy routes by. Below them, a peer may have put anything. */
export interface Body {
  id?: unknown
  method?: string
  params?: Fields
  result?: Fields
  error?: Failure
}

export interface Message {
  raw: Buffer
  body: Body
  /** As JSON text, since JSON.parse rounds an integer past 2^53. A notification has none. */
  id?: string
  /** The id of the client's request that a server's request or notification belongs to, where that is known. */
  related?: string
  /** Whatever the transport attached. It follows the message through every edit. */
  context?: unknown
}

export type Request = Message & { id: string; body: { method: string } }
export type Answer = Message & { id: string; body: { method?: undefined } }

export const PARSE_ERROR = -32700
export const INVALID_REQUEST = -32600
export const METHOD_NOT_FOUND = -32601
export const INVALID_PARAMS = -32602
export const INTERNAL_ERROR = -32603

/** The message or the batch in `raw`, or undefined if it is no JSON-RPC. */
export function parse(raw: Buffer): Message | Message[] | undefined {
  try {
    const value: unknown = JSON.parse(raw.toString())
    if (!Array.isArray(value)) return isBody(value) ? messageIn(raw, value) : undefined
    const batch = value.every(isBody) ? rawItems(raw, []) : []
    return batch.length > 0 ? batch.map((item, index) => messageIn(item, value[index] as Body)) : undefined
  } catch {
    return undefined
  }
}

function isBody(value: unknown): value is Body {
  if (!isFields(value)) return false
  return 'method' in value ? typeof value.method === 'string' : 'result' in value || 'error' in value
}

function messageIn(raw: Buffer, body: Body): Message {
  if (body.id === undefined) return { raw, body, id: body.method === undefined ? 'null' : undefined }
  return { raw, body, id: idAt({ raw, body }, ['id']) }
}

/** `message` with other bytes. */
export function withBytes<M extends Message>(message: M, raw: Buffer): M {
  return { ...message, ...messageIn(raw, JSON.parse(raw.toString()) as Body) }
}

/** `raw` on one line. In valid JSON, a line break can only be white space. */
export function flattened(raw: Buffer): Buffer {
  return raw.includes(10) || raw.includes(13) ? Buffer.from(raw.toString().replace(/[\r\n]/g, ' ')) : raw
}

export function isRequest(message: Message): message is Request {
  return message.body.method !== undefined && message.id !== undefined
}

export function isAnswer(message: Message): message is Answer {
  return message.body.method === undefined
}

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function at(value: unknown, ...path: string[]): unknown {
  for (const key of path) value = isFields(value) ? value[key] : undefined
  return value
}

export function textAt(value: unknown, ...path: string[]): string | undefined {
  const found = at(value, ...path)
  return typeof found === 'string' ? found : undefined
}

export function fieldsAt(value: unknown, ...path: string[]): Fields {
  const found = at(value, ...path)
  return isFields(found) ? found : {}
}

export function listAt(value: unknown, ...path: string[]): unknown[] {
  const found = at(value, ...path)
  return Array.isArray(found) ? found : []
}

/** The member at `path`, as it is written in `json`. */
export function rawMember(json: Buffer, path: string[]): string | undefined {
  return native.jsonSpans(json, path, false).map((span) => json.toString('utf8', ...span))[0]
}

function rawItems(json: Buffer, path: string[]): Buffer[] {
  return native.jsonSpans(json, path, true).map((span) => json.subarray(...span))
}

/** An id or a token as JSON text. One that is no string or number counts as null. */
export function idAt({ raw, body }: Message, path: string[]): string | undefined {
  const value = at(body, ...path)
  if (typeof value === 'number' && !Number.isSafeInteger(value)) return rawMember(raw, path)
  return typeof value === 'object' ? 'null' : JSON.stringify(value)
}

/** `json` with the member at `path` set to the JSON text `value`, or removed if there is none. */
export function edited(json: Buffer, path: string[], value: string | undefined): Buffer {
  const [span] = value === undefined ? [] : native.jsonSpans(json, path, false)
  if (span) return Buffer.concat([json.subarray(0, span[0]), Buffer.from(value ?? ''), json.subarray(span[1])])
  const [parentPath, key] = [path.slice(0, -1), path.at(-1)]
  const parent: unknown = JSON.parse(rawMember(json, parentPath) ?? 'null')
  const members = Object.keys(isFields(parent) ? parent : {})
    .filter((name) => name !== key)
    .map((name) => `${JSON.stringify(name)}:${rawMember(json, [...parentPath, name])}`)
  const rebuilt = `{${[...members, ...(value === undefined ? [] : [`${JSON.stringify(key)}:${value}`])].join(',')}}`
  return parentPath.length === 0 ? Buffer.from(rebuilt) : edited(json, parentPath, rebuilt)
}

function changed(target: unknown, [key, ...rest]: string[], value: unknown): unknown {
  return key === undefined ? value : { ...fieldsAt(target), [key]: changed(at(target, key), rest, value) }
}

/** `message` with the member at `path` set to the JSON text `json`, or removed if there is none. */
export function withJson<M extends Message>(message: M, path: string[], json: string | undefined): M {
  if (json === undefined) {
    return at(message.body, ...path) === undefined ? message : withBytes(message, edited(message.raw, path, json))
  }
  return { ...message, raw: edited(message.raw, path, json), body: changed(message.body, path, JSON.parse(json)) }
}

export function withValue<M extends Message>(message: M, path: string[], value: unknown): M {
  return withJson(message, path, JSON.stringify(value))
}

export function withId<M extends Message>(message: M, id: string): M {
  return { ...withJson(message, ['id'], id), id }
}

/** `message`, with the id of the `open` request that it answers. Some servers give the id 7 back as "7". */
export function withOpenId(message: Message, open: Map<string, unknown>): Message {
  if (!isAnswer(message) || open.has(message.id)) return message
  const other = message.id.startsWith('"') ? message.id.slice(1, -1) : `"${message.id}"`
  return open.has(other) ? withId(message, other) : message
}

/** An item of an array in a message. */
export interface Item {
  raw: Buffer
  value: unknown
}

export function itemsAt({ raw, body }: Message, path: string[]): Item[] {
  const values = listAt(body, ...path)
  const items = values.length === 0 ? [] : rawItems(raw, path)
  return items.map((item, index) => ({ raw: item, value: values[index] }))
}

export function withItems<M extends Message>(message: M, path: string[], items: (Buffer | string)[]): M {
  return withJson(message, path, `[${items.join(',')}]`)
}

/** A message of the proxy's own. Its id is JSON text. */
export function compose(body: Omit<Body, 'id'>, id?: string): Message {
  const head = id === undefined ? '{"jsonrpc":"2.0",' : `{"jsonrpc":"2.0","id":${id},`
  return withBytes({ raw: Buffer.alloc(0), body }, Buffer.from(head + JSON.stringify(body).slice(1)))
}

export function errorFor(id: string, code: number, message: string, data?: unknown): Answer {
  return compose({ error: { code, message, data } }, id) as Answer
}
