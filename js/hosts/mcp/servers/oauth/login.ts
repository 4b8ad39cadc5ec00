// Signs in to one remote server with OAuth. The official SDK does discovery, registration, PKCE and refreshing.

import type { OAuthClientProvider, OAuthDiscoveryState } from '@modelcontextprotocol/client'
import { Browser, NotCompleted } from './browser.js'
import { type Stored, StoredLogin } from './stored.js'

/** For a provider that registers no client by itself, or wants other scopes than the server names. */
export interface OAuthSettings {
  /** A registered client's id, or the https address of a client's metadata. */
  clientId?: string
  clientSecret?: string
  scope?: string
  callbackPort?: number
}

const REQUEST_TIMEOUT_MS = 30_000

export class Login {
  readonly #stored: StoredLogin
  #tokens: Stored['tokens']
  #isLoaded = false
  #renewing: Promise<void> | undefined
  /** All the scopes that have been asked for. A token for a further one must not lose them. */
  #scope: string | undefined
  /** Is told of each token, so that it is masked and cannot be sent. */
  onSecrets: ((secrets: Record<string, string | undefined>) => void)[] = []

  constructor(
    private readonly name: string,
    private readonly url: URL,
    private readonly settings: OAuthSettings,
  ) {
    this.#stored = new StoredLogin(url, settings.clientId)
    this.#scope = settings.scope
  }

  get token(): string | undefined {
    if (!this.#isLoaded) this.#load()
    return this.#tokens?.access_token
  }

  /** Gets a token in place of the one that was `refused` with this `challenge`. Calls that fail together share one sign-in. */
  renew(refused: string | undefined, challenge: string): Promise<void> {
    const signInUnlessRenewed = async (): Promise<void> => {
      if (this.#load().tokens?.access_token === refused || !this.token) await this.#signIn(challenge)
    }
    return (this.#renewing ??= this.#stored.exclusively(signInUnlessRenewed).finally(() => (this.#renewing = undefined)))
  }

  async #signIn(challenge: string): Promise<void> {
    const sdk = await import('@modelcontextprotocol/client')
    const asked = sdk.extractWWWAuthenticateParams(new Response(null, { headers: { 'www-authenticate': challenge } }))
    const needsMore = asked.error === 'insufficient_scope'
    this.#scope = sdk.computeScopeUnion(this.#scope, needsMore ? this.#tokens?.scope : undefined, asked.scope)
    let failedStatus: number | undefined
    const fetchFn = async (url: string | URL, init?: RequestInit): Promise<Response> => {
      const response = await fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) })
      if (init?.method === 'POST' && response.status >= 500) failedStatus = response.status
      return response
    }
    const options = { serverUrl: this.url, resourceMetadataUrl: asked.resourceMetadataUrl, scope: this.#scope, fetchFn }

    const { callbackPort } = this.settings
    const browser = await Browser.listen(callbackPort ?? this.#stored.read().port, callbackPort !== undefined)
    try {
      let page: URL | undefined
      const provider = this.#provider(browser, needsMore, (url) => (page = url))
      await sdk.auth(provider, { ...options, forceReauthorization: needsMore })
      if (!page) return
      // The refresh token may well work once the provider is back.
      if (failedStatus) throw new Error(`the provider answered with HTTP ${failedStatus}`)
      const answer = await browser.visit(this.name, page)
      const authorizationCode = answer.get('code')
      if (!authorizationCode) throw new NotCompleted(`the sign-in was not completed (${answer.get('error')?.slice(0, 40)})`)
      await sdk.auth(provider, { ...options, authorizationCode, iss: answer.get('iss') ?? undefined })
    } finally {
      browser.close()
    }
  }

  #provider(browser: Browser, isWidening: boolean, redirect: (url: URL) => void): OAuthClientProvider {
    const { clientId, clientSecret } = this.settings
    const isDocument = clientId?.startsWith('https://')
    const given = clientId && !isDocument ? { client_id: clientId, client_secret: clientSecret } : undefined
    let [verifier, discovery, tokens] = ['', undefined as OAuthDiscoveryState | undefined, this.#tokens]
    let isRegistered = false
    return {
      redirectUrl: browser.redirectUrl,
      clientMetadataUrl: isDocument ? clientId : undefined,
      clientMetadata: {
        client_name: 'cofferdam',
        redirect_uris: [browser.redirectUrl],
        grant_types: ['authorization_code', 'refresh_token'],
        response_types: ['code'],
        token_endpoint_auth_method: 'none',
      },
      // The SDK would write to the console, unmasked.
      sdkLogger: { warn() {} },
      state: () => browser.state,
      clientInformation: () => {
        const { client, port } = this.#stored.read()
        // A registration is for one port. If it has no token to show, the provider may have forgotten it, and only its page would say so.
        const isUsable = isRegistered || tokens?.refresh_token || (isWidening && port === browser.port)
        return given ? { ...given, issuer: client?.issuer } : isUsable ? client : undefined
      },
      saveClientInformation: (client) => {
        isRegistered = true
        this.#save({ client: given ? { client_id: given.client_id, issuer: client.issuer } : client, port: browser.port })
      },
      tokens: () => tokens,
      saveTokens: (saved) => this.#save({ tokens: (tokens = saved) }),
      invalidateCredentials: (what) => {
        if (what === 'tokens' || what === 'all') tokens = undefined
        if (what === 'client' || what === 'all') this.#save({ client: undefined })
      },
      redirectToAuthorization: (url) => redirect(url),
      saveCodeVerifier: (saved) => void (verifier = saved),
      codeVerifier: () => verifier,
      saveDiscoveryState: (saved) => void (discovery = saved),
      discoveryState: () => discovery,
    }
  }

  #save(change: Stored): void {
    this.#stored.update(change)
    this.#load()
  }

  #load(): Stored {
    const stored = this.#stored.read()
    const { access_token, refresh_token, id_token } = (this.#tokens = stored.tokens) ?? {}
    const secret = this.settings.clientSecret ?? stored.client?.client_secret
    const secrets = { OAUTH_ACCESS_TOKEN: access_token, OAUTH_REFRESH_TOKEN: refresh_token, OAUTH_ID_TOKEN: id_token, OAUTH_CLIENT_SECRET: secret }
    for (const learn of this.onSecrets) learn(secrets)
    this.#isLoaded = true
    return stored
  }
}
