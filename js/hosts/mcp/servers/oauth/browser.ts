// Sends the user to a sign-in page, and receives their browser on loopback when it comes back.

import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type Server } from 'node:http'
import type { AddressInfo } from 'node:net'

const TIMEOUT_MS = 5 * 60_000
const OPENERS: Record<string, string[]> = { darwin: ['open'], win32: ['rundll32', 'url.dll,FileProtocolHandler'] }

/** The user declined, or never came back. */
export class NotCompleted extends Error {}

export class Browser {
  /** The answer counts only if it has this, so that no other page can send one. */
  readonly state = randomUUID()
  readonly port: number

  private constructor(private readonly server: Server) {
    this.port = (server.unref().address() as AddressInfo).port
  }

  /** Listens on `port`. If that is taken, and not `isFixed`, any other will do. */
  static async listen(port = 0, isFixed = false): Promise<Browser> {
    const server = createServer()
    try {
      await once(server.listen(port, '127.0.0.1'), 'listening')
      return new Browser(server)
    } catch (error) {
      if (isFixed || port === 0) throw error
      return Browser.listen()
    }
  }

  get redirectUrl(): string {
    return `http://127.0.0.1:${this.port}/callback`
  }

  /** Opens `page` for the server `name`, and gives the parameters that the browser comes back with. */
  visit(name: string, page: URL): Promise<URLSearchParams> {
    // The server chose the address, and the system would open a file or start a program as readily.
    if (!/^https?:$/.test(page.protocol)) return Promise.reject(new Error('its sign-in page is no web address'))
    // Not through the log, which would mask the parameters. An address has no character that a terminal obeys.
    process.stderr.write(`cofferdam: to sign in to ${name.replace(/[^\w .-]/g, '_')}, open ${page.href}\n`)
    const [program = '', ...args] = process.env.BROWSER ? [process.env.BROWSER] : (OPENERS[process.platform] ?? ['xdg-open'])
    spawn(program, [...args, page.href], { stdio: 'ignore', detached: true }).on('error', () => {}).unref()

    return new Promise((resolve, reject) => {
      setTimeout(() => reject(new NotCompleted(`nobody signed in within ${TIMEOUT_MS / 60_000} minutes`)), TIMEOUT_MS).unref()
      this.server.on('request', ({ url = '' }, response) => {
        const parameters = new URLSearchParams(url.split('?')[1])
        const isOurs = parameters.get('state') === this.state
        response.writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' })
        response.end(isOurs ? 'cofferdam has your answer. You can close this page.\n' : 'This is not the sign-in that cofferdam began.\n')
        if (isOurs) resolve(parameters)
      })
    })
  }

  close(): void {
    this.server.close()
  }
}
