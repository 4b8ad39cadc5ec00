import { resolve } from 'node:path'
import { noteCall, noteWorkspace } from '../activity.js'
import { ConfigError } from '../hosts/mcp/config/document.js'
import { readHttp, TOKENS_VARIABLE } from '../hosts/mcp/config/http.js'
import { commandGuard, type Config } from '../hosts/mcp/config/index.js'
import { COFFERDAM } from '../hosts/mcp/dialect.js'
import { connectTo, foldersOf, type Host, introduce, proxyProfile, type Server, settleRoots } from '../hosts/mcp/host.js'
import { serveStdio } from '../hosts/mcp/stdio.js'
import { Budget } from '../hosts/mcp/wire/budget.js'
import { driverOf, type Layer, native, type Profile } from '../engine/index.cjs'
import { isFolder, userConfigFile } from '../paths.js'
import { endpointIn, REMOTE_FLAGS } from './remote.js'
import { configIn } from './settings.js'
import { parse, UsageError } from './usage.js'

const FLAGS = {
  config: { type: 'string' },
  http: { type: 'string' },
  inspect: { type: 'boolean' },
  name: { type: 'string' },
  root: { type: 'string' },
  rules: { type: 'string' },
  ...REMOTE_FLAGS,
} as const

/** `limits` and `abilities` are for the self-test. */
export async function run(args: string[], limits: Layer = {}, abilities: Profile = {}): Promise<number> {
  const { values, positionals } = parse(args, FLAGS)
  const { log } = COFFERDAM
  if (values.root !== undefined && !isFolder(values.root)) throw new UsageError('--root is not a folder')
  const address = values.http === undefined ? undefined : addressIn(values.http)
  const config = configIn(values.config)
  const servers = serversIn(positionals, endpointIn(values), values.name, config)
  const http = address && readHttp(config?.http)
  const tokens = [...(http?.tokens.values() ?? []), ...(http?.metricsToken ? [http.metricsToken] : [])]
  // Servers inherit the environment, and with a token one could pose as any client.
  for (const [name, value = ''] of Object.entries(process.env)) {
    if (name === TOKENS_VARIABLE || tokens.includes(value)) delete process.env[name]
  }

  const [root, rulesFile] = [values.root, values.rules].map((path) => (path ? resolve(path) : undefined))
  const projectsFile = resolve(config?.file ?? userConfigFile())
  const hostFor = async (principal?: string): Promise<Host> => {
    // A principal's paths are on another machine, and must not make the guard read the folders of this one.
    const findsWorkspaces = principal === undefined
    const places = { projectsFile, findsWorkspaces, projectFolders: foldersOf([servers].flat()) }
    const profile = { ...proxyProfile(config !== undefined, values.inspect ?? false), principal, ...places, ...abilities }
    const guard = commandGuard(profile, { ...limits, options: { ...limits.options, root, rulesFile } }, config, { options: { restore: true } })
    introduce(guard, [servers].flat())
    const named = tokens.map((token, index) => [`GATEWAY_${index}_TOKEN`, token])
    native.tell(guard, { learnVariables: Object.fromEntries(named) })
    await driverOf(guard).ready().catch((error) => guard.close().then(() => Promise.reject(error)))
    const takesRoots = findsWorkspaces && !native.hostStatus(guard).hasRoot
    const onRoots = (): void => [servers].flat().forEach(({ id }) => noteWorkspace(id, native.hostStatus(guard).hasWorkspace))
    // The call may bring a workspace, so that is looked at once it has been judged.
    const onCall = (server: string): void => {
      if (noteCall('server', server)) queueMicrotask(onRoots)
    }
    const host = { guard, servers, dialect: COFFERDAM, tools: [], budget: new Budget(), offersInspection: values.inspect, takesRoots, onRoots, onCall }
    if (!takesRoots) settleRoots(host)
    return host
  }

  if (address && http) return (await import('../hosts/mcp/http/gateway.js')).serveHttp(address, http, hostFor, log)
  const host = await hostFor()
  const name = Array.isArray(servers) ? 'the proxy' : servers.id
  return serveStdio((backpressure) => connectTo(host, backpressure), name, log, host.budget).finally(() => host.guard.close())
}

function serversIn(commandLine: string[], remote: Server | undefined, name: string | undefined, config: Config | undefined): Server | Server[] {
  const [command, ...args] = commandLine
  if (remote && (command || config?.servers)) throw new UsageError('--url guards one server, so give no command and no servers in the file')
  if (remote) return remote
  if (command && config?.servers) throw new UsageError('give the servers in the file or a command after "--", not both')
  // The name ends up in messages and in the journal, and arguments can hold secrets.
  if (command) return { id: name || native.scrub(commandLine.join(' ')).text, command, args, env: {} }
  if (!config) throw new UsageError("proxy needs the server's command or address: cofferdam proxy -- CMD ARGS..., or --url URL")
  if (!config.servers) throw new ConfigError('the file has no "mcpServers" or "servers", and no command follows "--"')
  if (name !== undefined) throw new UsageError('--name is for a command after "--"; the file names its servers')
  return config.servers
}

function addressIn(text: string): { host: string; port: number } {
  const [, v6, host = v6 ?? '127.0.0.1', port] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]+)):)?(\d{1,5})$/i.exec(text) ?? []
  if (port === undefined || Number(port) > 65535)
    throw new UsageError('--http takes PORT or HOST:PORT, such as 8080 or 0.0.0.0:8080')
  return { host, port: Number(port) }
}
