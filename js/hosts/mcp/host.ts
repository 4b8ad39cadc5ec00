// Puts the layers together: for each client, its servers behind one guard.

import { homedir } from 'node:os'
import { resolve } from 'node:path'
import type { Guard } from '../../../index.js'
import { native, type Profile } from '../../engine/index.cjs'
import { setupFiles, SHELL_DOTENV_ADVICE } from '../../installation.js'
import { isFolder } from '../../paths.js'
import type { Dialect } from './dialect.js'
import { Bridge } from './versions/bridge.js'
import { withRoots } from './guard/roots.js'
import { Screen } from './guard/screen.js'
import { Hub } from './hub/hub.js'
import { withInspection } from './inspection.js'
import { type LocalTool, withLocalTools } from './local-tools.js'
import type { Endpoint } from './servers/endpoint.js'
import { RemoteServer } from './servers/remote.js'
import { type Command, stdioServer } from './servers/stdio.js'
import { Supervisor } from './servers/supervisor.js'
import type { Connect } from './wire/link.js'
import type { Backpressure } from './wire/backpressure.js'
import type { Budget } from './wire/budget.js'

export type Server = Command | Endpoint

export interface Host {
  guard: Guard
  /** A list goes behind a hub, which prefixes names. One server alone keeps its names. */
  servers: Server | Server[]
  dialect: Dialect
  tools: LocalTool[]
  /** Whether the `sg_*` tools are offered too. */
  offersInspection?: boolean
  /** Whether the client's roots are workspaces. */
  takesRoots: boolean
  /** Bounds the messages that this host's clients and servers have in memory. */
  budget: Budget
  /** Hears that the guard has been told of all the workspaces that there are for now. */
  onRoots?(): void
  /** Hears of each call of a server's tool. */
  onCall?(server: string): void
}

/** An HTTP client, or with `isShared` all those of one principal that come without a session. */
export interface Visit {
  session: string
  isShared: boolean
}

/** A client starts the proxy in any folder, and gives the agent the `sg_*` tools only if the proxy lists them. */
export function proxyProfile(hasFile: boolean, offersInspection: boolean): Profile {
  const advice = `${SHELL_DOTENV_ADVICE} With no shell, ask the user to run those, or to start the proxy with --inspect.`
  return {
    ...setupFiles(),
    hasNoWorkspace: true,
    keepsStateAtHome: true,
    settingsFile: hasFile ? "the proxy's configuration file" : '~/.secret-guard/config.json',
    dotenvAdvice: offersInspection ? undefined : advice,
  }
}

export function connectTo(host: Host, backpressure: Backpressure, visit?: Visit): Connect {
  const { guard, servers, dialect, tools, takesRoots, budget } = host
  const surroundings = { guard, backpressure, budget, log: dialect.log }
  const direct = (server: Server): Connect =>
    'url' in server ? (client) => new RemoteServer(server, surroundings, client) : stdioServer(server, surroundings)
  const bridged = (server: Server): Connect => (client) => new Bridge(direct(server), client, 'url' in server)
  const screened = (server: Server, reach: (server: Server) => Connect): Connect => {
    const about = { server: server.id, session: visit?.session }
    const onCall = (): void => host.onCall?.(server.id)
    return (client) => new Screen({ guard, dialect, about, isShared: visit?.isShared, onCall, backpressure, budget }, reach(server), client)
  }
  const all: Connect = (client) => {
    if (Array.isArray(servers)) return new Hub(new Map(servers.map((it) => [it.id, screened(it, bridged)])), dialect, client)
    if (visit || 'url' in servers) return new Supervisor(servers.id, screened(servers, bridged), client, dialect.log)
    // The proxy stands in for the server's process: the two ends agree on the protocol version, and end together.
    return screened(servers, direct)(client)
  }
  const settled = (): void => settleRoots(host)
  const whole = withLocalTools(tools, all)
  const own = { guard, dialect, about: { session: visit?.session }, isShared: visit?.isShared }
  const offered = host.offersInspection ? withInspection(own, whole) : whole
  return takesRoots ? withRoots(guard, settled, offered) : offered
}

/** Has the guard say so if it has no workspace, now that no client is going to name one. */
export function settleRoots({ guard, onRoots }: Host): void {
  native.tell(guard, 'rootsSettled')
  onRoots?.()
}

/** The folders among the servers' arguments. One may be an argument of its own, or stand after the "=" of an option. */
export function foldersOf(servers: Server[]): string[] {
  const pathIn = (argument: string): string => argument.replace(/^--[\w-]+=/, '').replace(/^~(?=[\\/])/, homedir())
  const pathsOf = ({ args, cwd = '' }: Command): string[] => args.map(pathIn).filter(Boolean).map((path) => resolve(cwd, path))
  return servers.flatMap((server) => ('url' in server ? [] : pathsOf(server))).filter(isFolder)
}

/** All that a remote server is sent and that may hold a key: its address, its headers, and each cookie. */
function settingsOf({ url, headers }: Endpoint): Record<string, string> {
  const cookies = Object.entries(headers).flatMap(([name, value]) => (/^cookie$/i.test(name) ? value.split(';') : []))
  const named = cookies.map((cookie, index) => [`COOKIE_${index}_TOKEN`, cookie.slice(cookie.indexOf('=') + 1)])
  return { ...headers, ...Object.fromEntries(named), MCP_SERVER_URL: url.href }
}

/** Tells the guard of the secrets that the servers are given and, if it has no root, of the folders that may be its workspace. */
export function introduce(guard: Guard, servers: Server[]): void {
  const { hasRoot } = native.hostStatus(guard)
  for (const server of servers) {
    native.tell(guard, { learnVariables: 'url' in server ? settingsOf(server) : server.env })
    if ('url' in server) server.login?.onSecrets.push((secrets) => native.tell(guard, { learnVariables: secrets }))
  }
  for (const folder of hasRoot ? [] : foldersOf(servers)) native.tell(guard, { addRoot: folder })
  const startedIn = [...servers.flatMap((server) => ('cwd' in server && server.cwd) || []), '.']
  for (const folder of hasRoot ? [] : startedIn) native.tell(guard, { startedIn: resolve(folder) })
}
