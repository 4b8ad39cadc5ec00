// The servers of a configuration file: @exfil/canary's array, or the object by name that MCP clients use.

import { validateHeaderName, validateHeaderValue } from 'node:http'
import type { Log } from '../dialect.js'
import type { Server } from '../host.js'
import { endpointAt } from '../servers/endpoint.js'
import type { OAuthSettings } from '../servers/oauth/login.js'
import { expanded, type Setting } from './document.js'

type Read = (setting: Setting) => string

const KEYS = ['id', 'type', 'command', 'args', 'env', 'cwd', 'url', 'headers', 'oauth', 'disabled']

export function readServers(list: Setting, log: Log): Server[] {
  const entries = list.isList
    ? list.items().map((entry): [string, Setting] => [listedId(entry), entry])
    : list.entries().map(([name, entry]): [string, Setting] => [name.replace(/[^\w-]/g, '_'), entry])
  const servers: Server[] = []
  for (const [id, entry] of entries) {
    for (const [key, setting] of entry.entries()) {
      if (!KEYS.includes(key) && !key.startsWith('_')) log('warn', setting.describe('cofferdam does not use this key'))
    }
    if (entry.get('disabled').value === true) continue
    if (id === '') throw entry.error('a server needs a name')
    const rival = servers.find((other) => startsLike(other.id, id) || startsLike(id, other.id))
    if (rival) throw entry.error(`its tools could not be told from those of "${rival.id}"; give it another name`)
    // @exfil/canary expands nothing, and its users' arguments may hold "${…}" for a shell.
    servers.push(readServer(id, entry, list.isList ? (setting) => setting.word() : expanded))
  }
  return servers
}

function listedId(entry: Setting): string {
  entry.entries()
  const id = entry.get('id')
  if (!/^[a-z][a-z0-9_-]*$/.test(id.text()))
    throw id.error('expected a lowercase letter and then only a-z, 0-9, "_" and "-"')
  return id.text()
}

function startsLike(id: string, other: string): boolean {
  return `${id}__`.toLowerCase().startsWith(`${other}__`.toLowerCase())
}

function readServer(id: string, entry: Setting, read: Read): Server {
  const [command, url, cwd, type] = [entry.get('command'), entry.get('url'), entry.get('cwd'), entry.get('type')]
  if (command.isAbsent === url.isAbsent) throw entry.error('expected either "command" or "url"')
  if (type.value === 'sse')
    throw type.error("the HTTP+SSE transport is not supported; use the server's Streamable HTTP address")
  const forProcess: Read = (setting) => {
    const text = read(setting)
    if (text.includes('\0') || (text === '' && setting === command))
      throw setting.error('a program cannot be started with this')
    return text
  }
  if (!url.isAbsent) {
    return endpointAt(id, readUrl(url, read), readHeaders(entry.get('headers'), read), readOAuth(entry.get('oauth'), read))
  }
  return {
    id,
    command: forProcess(command),
    args: entry.get('args').items().map(forProcess),
    env: Object.fromEntries(entry.get('env').entries().map(([name, value]) => [name, forProcess(value)])),
    cwd: cwd.isAbsent ? undefined : forProcess(cwd),
  }
}

function readUrl(setting: Setting, read: Read): URL {
  const text = read(setting)
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (!url || !/^https?:$/.test(url.protocol)) throw setting.error('expected an http:// or https:// address')
  return url
}

function readOAuth(oauth: Setting, read: Read): OAuthSettings {
  const members = oauth.entries().map(([key, setting]) => {
    if (['clientId', 'clientSecret', 'scope'].includes(key)) return [key, read(setting)]
    if (key !== 'callbackPort') throw setting.error('unknown option; expected clientId, clientSecret, scope or callbackPort')
    const port = Number(read(setting))
    if (!Number.isInteger(port) || port < 1 || port > 65535) throw setting.error('expected a port')
    return [key, port]
  })
  return Object.fromEntries(members)
}

function readHeaders(headers: Setting, read: Read): Record<string, string> {
  const pairs = headers.entries().map(([name, setting]) => {
    const value = read(setting)
    try {
      validateHeaderName(name)
      validateHeaderValue(name, value)
    } catch {
      throw setting.error('an HTTP header cannot hold this name or value')
    }
    return [name, value]
  })
  return Object.fromEntries(pairs)
}
