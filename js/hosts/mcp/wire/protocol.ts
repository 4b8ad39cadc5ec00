// MCP's protocol versions fall into two groups. The old protocol opens a session with `initialize`. In the new
// protocol, from 2026-07-28, each request's `_meta` carries the client's version and capabilities (the envelope).

import {
  type Answer, at, compose, errorFor, type Fields, fieldsAt, idAt, type Message, type Request, textAt, withJson,
} from './message.js'

export const NEW_VERSION = '2026-07-28'
/** The latest first. */
export const OLD_VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05', '2024-10-07']

export const VERSION = 'io.modelcontextprotocol/protocolVersion'
export const CLIENT_INFO = 'io.modelcontextprotocol/clientInfo'
export const CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities'
export const LOG_LEVEL = 'io.modelcontextprotocol/logLevel'
export const SERVER_INFO = 'io.modelcontextprotocol/serverInfo'
export const SUBSCRIPTION = 'io.modelcontextprotocol/subscriptionId'
export const ENVELOPE = [VERSION, CLIENT_INFO, CAPABILITIES, LOG_LEVEL]

export const RESOURCE_NOT_FOUND = -32002
export const HEADER_MISMATCH = -32020
export const MISSING_CAPABILITY = -32021
export const UNSUPPORTED_VERSION = -32022

const CANCELLED = 'notifications/cancelled'
export const INITIALIZED = 'notifications/initialized'
export const PROGRESS = 'notifications/progress'
export const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged'
export const RESOURCE_UPDATED = 'notifications/resources/updated'
export const LISTEN = 'subscriptions/listen'
export const DISCOVER = 'server/discover'

/** Where a request, and a progress notification, hold their token. */
export const REQUEST_TOKEN = ['params', '_meta', 'progressToken']
export const PROGRESS_TOKEN = ['params', 'progressToken']

/** The requests that may be answered with `input_required`. */
export const TAKES_INPUT = new Set(['tools/call', 'prompts/get', 'resources/read'])
/** The old protocol's requests that the new one does not have. */
export const REMOVED = new Set(['initialize', 'ping', 'logging/setLevel', 'resources/subscribe', 'resources/unsubscribe'])
const CACHEABLE = /^(server\/discover|resources\/read|(tools|prompts|resources(\/templates)?)\/list)$/

/** The protocol version that a request names; undefined under the old protocol. */
export function versionOf({ body }: Message): string | undefined {
  return textAt(body.params, '_meta', VERSION)
}

/** The version to answer an `initialize` with. */
export function oldVersionFor({ body }: Message): string | undefined {
  return OLD_VERSIONS.find((version) => version === at(body.params, 'protocolVersion')) ?? OLD_VERSIONS[0]
}

export function envelopeOf({ body }: Message): Fields {
  return Object.fromEntries(ENVELOPE.map((key) => [key, at(body.params, '_meta', key)]))
}

export function isGreeting({ body }: Message): boolean {
  return body.method === 'initialize' || body.method === DISCOVER
}

/** The client's capabilities, from its `initialize` or from any new-protocol request. */
export function capabilitiesOf({ body }: Message): Fields {
  if (body.method === 'initialize') return fieldsAt(body.params, 'capabilities')
  return fieldsAt(body.params, '_meta', CAPABILITIES)
}

/** The fields that the new protocol requires in a result. */
export function completion(method: string): Fields {
  return { resultType: 'complete', ...(CACHEABLE.test(method) && { ttlMs: 0, cacheScope: 'private' }) }
}

/** An answer to `request`, in the form that its protocol version requires. */
export function resultFor(request: Request, result: object): Answer {
  const required = versionOf(request) === undefined ? {} : completion(request.body.method)
  return compose({ result: { ...required, ...result } }, request.id) as Answer
}

export function toolResultFor(request: Request, text: string, isError: boolean): Answer {
  return resultFor(request, { content: [{ type: 'text', text }], ...(isError && { isError }) })
}

/** The id of the request that `message` cancels. */
export function cancelledId(message: Message): string | undefined {
  return message.body.method === CANCELLED ? idAt(message, ['params', 'requestId']) : undefined
}

export function cancellation(id: string): Message {
  return withJson(compose({ method: CANCELLED }), ['params', 'requestId'], id)
}

/** A notification as part of the subscription `id`. */
export function subscribed(notification: Message, id: string): Message {
  return { ...withJson(notification, ['params', '_meta', SUBSCRIPTION], id), related: id }
}

export function acknowledgement(id: string, notifications: Fields): Message {
  return subscribed(compose({ method: ACKNOWLEDGED, params: { notifications } }), id)
}

/** Whether a subscription's `filter` asks for `notification`. */
export function isWanted(filter: Fields, { body }: Message): boolean {
  const { resourceSubscriptions: uris } = filter
  if (body.method === RESOURCE_UPDATED) return Array.isArray(uris) && uris.includes(at(body.params, 'uri'))
  return filter[`${changedList(body.method)}ListChanged`] === true
}

export function changedList(method: string | undefined): string | undefined {
  return /^notifications\/(\w+)\/list_changed$/.exec(method ?? '')?.[1]
}

/** What the client that sent `greeting` calls itself. */
export function clientNameIn(greeting: Message): string | undefined {
  return textAt(greeting.body.params, 'clientInfo', 'name') ?? textAt(envelopeOf(greeting), CLIENT_INFO, 'name')
}

/** Whether `request` is of the new protocol's kind, and names a version that the proxy does not know. */
export function hasUnknownVersion(request: Request): boolean {
  return (versionOf(request) ?? NEW_VERSION) !== NEW_VERSION
}

export function unsupportedVersion(request: Request): Message {
  const data = { supported: [NEW_VERSION], requested: versionOf(request) }
  return errorFor(request.id, UNSUPPORTED_VERSION, 'Unsupported protocol version', data)
}
