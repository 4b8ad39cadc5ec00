// Checks a request of the new protocol against its HTTP headers: whatever routed on those must have seen the request
// that the guard sees.

import type { IncomingMessage } from 'node:http'
import { decodeHeader, mirroredIn, paramHeaders } from '../wire/headers.js'
import { at, INVALID_PARAMS, isFields, type Request } from '../wire/message.js'
import { CAPABILITIES, HEADER_MISMATCH, NEW_VERSION, versionOf } from '../wire/protocol.js'
import { Rejection } from './reply.js'

export function checkMirrors(request: IncomingMessage, message: Request): void {
  if (!versionOf(message) || !isFields(at(message.body.params, '_meta', CAPABILITIES))) {
    const problem = `a request of ${NEW_VERSION} names its version and the client's capabilities in _meta`
    throw new Rejection(400, problem, { code: INVALID_PARAMS, id: message.id })
  }
  reject(mirroredIn(message).find(([name, value]) => headerOf(request, name) !== value), message)
}

/** Checks the `Mcp-Param-*` headers that the tool's `schema` asks for. A number may be written in another way. */
export function checkParams(request: IncomingMessage, message: Request, schema: unknown): void {
  const isSame = (header: string | undefined, value: string): boolean =>
    header === value || (/^-?\d+$/.test(value) && /^-?\d+\.0+$/.test(header ?? '') && Number(header) === Number(value))
  const expected = paramHeaders(schema, message.body.params?.arguments)
  const surplus = declaredIn(schema).filter((name) => !expected.some(([it]) => it.toLowerCase() === name) && name in request.headers)
  reject(expected.find(([name, value]) => !isSame(headerOf(request, name), value)) ?? (surplus[0] ? [surplus[0]] : undefined), message)
}

function declaredIn(schema: unknown): string[] {
  const [own, properties] = [at(schema, 'x-mcp-header'), at(schema, 'properties')]
  const inner = isFields(properties) ? Object.values(properties).flatMap(declaredIn) : []
  return typeof own === 'string' ? [`mcp-param-${own.toLowerCase()}`, ...inner] : inner
}

function headerOf({ headers }: IncomingMessage, name: string): string | undefined {
  const value = headers[name.toLowerCase()]
  return value === undefined ? undefined : decodeHeader(String(value))
}

function reject(header: [name: string, value?: string] | undefined, { id }: Request): void {
  if (header) throw new Rejection(400, `the ${header[0]} header is missing or differs from the body`, { code: HEADER_MISMATCH, id })
}
