// A remote server's address, and the HTTP requests that go to it with its headers or its sign-in.

import http, { type IncomingMessage } from 'node:http'
import https from 'node:https'
import { messageOf } from '../../../log.js'
import { Login, type OAuthSettings } from './oauth/login.js'

export type Headers = Record<string, string>

export interface Endpoint {
  id: string
  url: URL
  headers: Headers
  /** Absent if the headers hold a login already. */
  login?: Login
}

/** Shorter than the 5 s after which common servers drop an idle connection. */
const IDLE_SOCKET_MS = 4000
/** How many sign-ins one request may cause: one to get a token, and one more for a wider scope. */
const MAX_SIGN_INS = 2

export class SignInFailed extends Error {}

export function endpointAt(id: string, url: URL, headers: Headers, oauth: OAuthSettings = {}): Endpoint {
  const hasLogin = url.username !== '' || Object.keys(headers).some((name) => /^authorization$/i.test(name))
  return { id, url, headers, login: hasLogin ? undefined : new Login(id, url, oauth) }
}

export class Connection {
  readonly #scheme: typeof http | typeof https
  readonly #agent: http.Agent

  constructor(private readonly endpoint: Endpoint) {
    this.#scheme = endpoint.url.protocol === 'https:' ? https : http
    this.#agent = new this.#scheme.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS })
  }

  /** Signs in if the server asks for that, but only for a POST: nobody is waiting for the others. */
  async fetch(method: string, headers: Headers, signal: AbortSignal, body?: Buffer): Promise<IncomingMessage> {
    const { login } = this.endpoint
    for (let signIns = 0; ; signIns++) {
      const token = login?.token
      const response = await this.#request(method, token ? { ...headers, authorization: `Bearer ${token}` } : headers, signal, body)
      const challenge = response.headers['www-authenticate'] ?? ''
      const wantsLogin = response.statusCode === 401 || (response.statusCode === 403 && challenge.includes('insufficient_scope'))
      if (!login || !wantsLogin || method !== 'POST' || signIns === MAX_SIGN_INS) return response
      response.resume()
      await login.renew(token, challenge).catch((error) => {
        throw new SignInFailed(`answered with HTTP ${response.statusCode}, and signing in failed: ${messageOf(error)}`, { cause: error })
      })
    }
  }

  close(): void {
    this.#agent.destroy()
  }

  /** Follows one redirect, and only within the origin: the headers may hold credentials. */
  async #request(method: string, extra: Headers, signal: AbortSignal, body?: Buffer): Promise<IncomingMessage> {
    const accept = method === 'GET' ? 'text/event-stream' : 'application/json, text/event-stream'
    const options = { method, headers: { ...this.endpoint.headers, accept, ...extra }, signal, agent: this.#agent }
    const from = (url: URL): Promise<IncomingMessage> =>
      new Promise((resolve, reject) => this.#scheme.request(url, options, resolve).on('error', reject).end(body))
    const response = await from(this.endpoint.url)
    if (response.statusCode !== 307 && response.statusCode !== 308) return response
    const next = new URL(response.headers.location ?? '', this.endpoint.url)
    if (next.origin !== this.endpoint.url.origin) return response
    response.resume()
    return from(next)
  }
}
