// The flags of `cofferdam proxy` that describe a remote server.

import { validateHeaderName, validateHeaderValue } from 'node:http'
import { type Endpoint, endpointAt } from '../hosts/mcp/servers/endpoint.js'
import { UsageError } from './usage.js'

export const REMOTE_FLAGS = {
  url: { type: 'string' },
  header: { type: 'string', multiple: true },
  'client-id': { type: 'string' },
  was: { type: 'string' },
} as const

/** Not a flag, since anybody on the machine can read a command line. */
const CLIENT_SECRET_VARIABLE = 'COFFERDAM_CLIENT_SECRET'

export function endpointIn(values: { url?: string; header?: string[]; 'client-id'?: string; name?: string }): Endpoint | undefined {
  const { url: text, header = [], 'client-id': clientId, name } = values
  if (text === undefined) {
    if (header.length > 0 || clientId !== undefined) throw new UsageError('--header and --client-id go with --url')
    return undefined
  }
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (!url || !/^https?:$/.test(url.protocol)) throw new UsageError('--url takes an http:// or https:// address')
  // The host alone, since the name ends up in messages and the rest of an address may hold a key.
  return endpointAt(name || url.host, url, Object.fromEntries(header.map(headerIn)), { clientId, clientSecret: process.env[CLIENT_SECRET_VARIABLE] })
}

function headerIn(text: string, index: number): [name: string, value: string] {
  const [, name = '', given] = /^([^:]*)(?::(.*))?$/s.exec(text) ?? []
  const value = (given ?? process.env[name])?.trim()
  try {
    validateHeaderName(name)
    validateHeaderValue(name, value ?? '')
  } catch {
    throw new UsageError(`--header number ${index + 1} has a name or a value that an HTTP header cannot hold`)
  }
  if (value === undefined) throw new UsageError(`--header number ${index + 1} has no value, and no variable has its name`)
  return [name, value]
}
