// The gateway's settings.

import { createHash } from 'node:crypto'
import { ConfigError, expanded, type Setting } from './document.js'

export interface HttpSettings {
  /** Each principal's bearer token, by its name. */
  tokens: Map<string, string>
  metricsToken?: string
  allowedHosts: string[]
  allowedOrigins: string[]
  /** How many sessions each principal may have open. */
  maxSessions: number
  idleSeconds: number
}

export const TOKENS_VARIABLE = 'COFFERDAM_TOKENS'
const KEYS = ['tokens', 'metricsToken', 'allowedHosts', 'allowedOrigins', 'maxSessions', 'idleSeconds']
const TOKEN = /^[\w.~+/=-]{16,}$/
const TOKEN_FORM = 'a token is 16 or more letters, digits or ._~+/=-, such as "openssl rand -hex 24" prints'

export function readHttp(http: Setting | undefined): HttpSettings {
  for (const [key, setting] of http?.entries() ?? []) {
    if (!KEYS.includes(key)) throw setting.error(`unknown option; expected one of ${KEYS.join(', ')}`)
  }
  const tokens = new Map<string, string>()
  const checked = (token: string, error: (problem: string) => Error): string => {
    if (!TOKEN.test(token)) throw error(TOKEN_FORM)
    if ([...tokens.values()].includes(token)) throw error('this token is given twice')
    return token
  }
  const tokenIn = (setting: Setting): string => checked(expanded(setting), (problem) => setting.error(problem))
  for (const [name, setting] of http?.get('tokens').entries() ?? []) tokens.set(name, tokenIn(setting))
  const fromVariable = (process.env[TOKENS_VARIABLE] ?? '').split(/[\s,]+/).filter(Boolean)
  for (const [index, entry] of fromVariable.entries()) {
    const error = (problem: string): Error => new ConfigError(`${TOKENS_VARIABLE}, entry ${index + 1}: ${problem}`)
    const colon = entry.indexOf(':')
    const token = entry.slice(colon + 1)
    const name =
      colon > 0 ? entry.slice(0, colon) : `token-${createHash('sha256').update(token).digest('hex').slice(0, 12)}`
    if (tokens.has(name)) throw error('this principal has a token already')
    tokens.set(name, checked(token, error))
  }
  const addresses = (key: string, scheme: string, expected: string): URL[] =>
    http?.get(key).items().map((item) => addressIn(item, scheme, expected)) ?? []
  return {
    tokens,
    metricsToken: !http || http.get('metricsToken').isAbsent ? undefined : tokenIn(http.get('metricsToken')),
    allowedHosts: addresses('allowedHosts', 'http://', 'a host name, such as mcp.example.com').map((url) => url.hostname),
    allowedOrigins: addresses('allowedOrigins', '', 'an origin, such as https://app.example.com').map((url) => url.origin),
    maxSessions: http?.get('maxSessions').count() ?? 128,
    idleSeconds: http?.get('idleSeconds').count() ?? 900,
  }
}

function addressIn(setting: Setting, scheme: string, expected: string): URL {
  const text = scheme + expanded(setting)
  if (!URL.canParse(text) || !/^https?:\/\/[^/*]+\/?$/i.test(text)) throw setting.error(`expected ${expected}`)
  return new URL(text)
}
