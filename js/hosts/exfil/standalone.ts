// Serves the four tools, and nothing else.

import { welcome } from '../mcp/hub/greeting.js'
import { withLocalTools } from '../mcp/local-tools.js'
import { serveStdio } from '../mcp/stdio.js'
import type { Connect } from '../mcp/wire/link.js'
import { errorFor, isRequest, type Message, METHOD_NOT_FOUND, type Request } from '../mcp/wire/message.js'
import { isGreeting, resultFor } from '../mcp/wire/protocol.js'
import { ExfilDialect } from './dialect.js'
import { Tracker } from './tracker.js'

export function serveTools(): Promise<number> {
  const dialect = new ExfilDialect('exfil/canary')
  const tracker = new Tracker()
  const answer = (request: Request): Message => {
    if (isGreeting(request)) return welcome(request, [], dialect)
    if (request.body.method === 'ping') return resultFor(request, {})
    if (request.body.method === 'tools/call') return dialect.unlistedTool(request)
    return errorFor(request.id, METHOD_NOT_FOUND, 'Method not found')
  }
  const bare: Connect = (client) => ({
    send(message) {
      if (isRequest(message)) client.deliver(answer(message))
    },
    close: () => tracker.close(),
  })
  return serveStdio(() => withLocalTools(tracker.tools(), bare), dialect.serverInfo.name, dialect.log)
}
