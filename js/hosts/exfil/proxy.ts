// Serves the servers of a configuration file behind one guard, with the report as a tool of its own.

import { ConfigError } from '../mcp/config/document.js'
import { commandGuard, Config } from '../mcp/config/index.js'
import { connectTo, foldersOf, introduce, proxyProfile } from '../mcp/host.js'
import { Budget } from '../mcp/wire/budget.js'
import { withLocalTools } from '../mcp/local-tools.js'
import { serveStdio } from '../mcp/stdio.js'
import type { Connect } from '../mcp/wire/link.js'
import type { Backpressure } from '../mcp/wire/backpressure.js'
import { driverOf, native } from '../../engine/index.cjs'
import { ExfilDialect } from './dialect.js'
import { Tracker } from './tracker.js'

type ProxySettings = NonNullable<ReturnType<typeof native.startExfil>>

export async function serveProxy({ file, profile, defaults }: ProxySettings): Promise<number> {
  const dialect = new ExfilDialect('exfil/canary-proxy')
  const config = new Config(file, dialect.log)
  const { servers } = config
  if (!servers) throw new ConfigError('the file of CANARY_MCP_PROXY_CONFIG has no "servers" array')
  const guard = commandGuard({ ...proxyProfile(true, false), projectFolders: foldersOf(servers), ...profile }, {}, config, defaults)
  try {
    introduce(guard, servers)
    await driverOf(guard).ready()
    const tracker = new Tracker(guard)
    driverOf(guard).onVerdict = () => void tracker.sendAlerts()
    const host = { guard, servers, dialect, tools: [], budget: new Budget(), takesRoots: !native.hostStatus(guard).hasRoot }
    const connect = (backpressure: Backpressure): Connect =>
      withLocalTools(tracker.tools(), dialect.withDownstreamErrors(connectTo(host, backpressure)))
    return await serveStdio(connect, dialect.serverInfo.name, dialect.log).finally(() => tracker.close())
  } finally {
    await guard.close()
  }
}
