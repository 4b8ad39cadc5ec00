// The self-test's MCP client.

import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { thisInstallation } from '../../init/launcher.js'

export interface Result {
  isError?: boolean
  content?: { text?: string }[]
}

/** The whole test takes under a second. */
const TIMEOUT_MS = 30_000
const [PROXY = '', SERVER = ''] = ['proxy.js', 'server.js'].map((name) => fileURLToPath(new URL(name, import.meta.url)))

export class Client {
  readonly #proxy: ChildProcessWithoutNullStreams
  readonly #lines: AsyncIterator<string>
  readonly #ended: Promise<unknown>
  #complaints = ''
  #lastId = 0

  constructor(workspace: string, home: string, flags: string[]) {
    const { node } = thisInstallation()
    const args = [PROXY, join(home, 'logs'), '--name', 'self-test', '--root', workspace, ...flags, '--', node, SERVER]
    const env = { ...process.env, HOME: home, USERPROFILE: home }
    this.#proxy = spawn(node, args, { cwd: workspace, env, timeout: TIMEOUT_MS, killSignal: 'SIGKILL' })
    this.#ended = new Promise((resolve) => this.#proxy.on('close', resolve).on('error', resolve))
    this.#proxy.stdin.on('error', () => {})
    this.#proxy.stderr.on('data', (text) => (this.#complaints += text))
    this.#lines = createInterface({ input: this.#proxy.stdout })[Symbol.asyncIterator]()
  }

  async greet(): Promise<void> {
    const clientInfo = { name: 'self-test', version: '1' }
    await this.#request('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo })
    this.#send({ method: 'notifications/initialized' })
  }

  call(name: string, args: object): Promise<Result> {
    return this.#request('tools/call', { name, arguments: args })
  }

  async close(): Promise<void> {
    this.#proxy.stdin.end()
    await this.#ended
  }

  async #request(method: string, params: object): Promise<Result> {
    const id = ++this.#lastId
    this.#send({ id, method, params })
    for (let line = await this.#lines.next(); !line.done; line = await this.#lines.next()) {
      const message = JSON.parse(line.value)
      if (message.id === id && !message.method) return message.result ?? {}
    }
    await this.#ended
    throw new Error(`the self-test failed: the proxy gave no answer. ${this.#complaints.trim().replace(/\s+/g, ' ')}`)
  }

  #send(message: object): void {
    this.#proxy.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  }
}
