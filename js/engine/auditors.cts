// Posts a guard's requests to its auditors, all at once, and collects what came back.

import type { AuditorRequest, Reply } from '../../binding.cjs'

/** A longer reply counts as a failure: an auditor's verdict is one line. */
const MAX_REPLY_BYTES = 1 << 20

export class Auditors {
  readonly #open = new Set<AbortController>()

  ask(requests: AuditorRequest[]): Promise<Reply[]> {
    return Promise.all(requests.map((request) => this.#post(request)))
  }

  close(): void {
    for (const request of this.#open) request.abort()
  }

  async #post({ url, headers, body, timeoutMs }: AuditorRequest): Promise<Reply> {
    const request = new AbortController()
    const timer = setTimeout(() => request.abort(`no answer in ${timeoutMs} ms`), timeoutMs)
    this.#open.add(request)
    try {
      // A redirect would take the key along.
      const response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal: request.signal })
      if (!response.ok) return { status: response.status }
      const pieces: Uint8Array[] = []
      let length = 0
      for await (const piece of response.body ?? []) {
        length += piece.length
        if (length > MAX_REPLY_BYTES) return { failure: 'its reply is too long' }
        pieces.push(piece)
      }
      return { body: Buffer.concat(pieces).toString() }
    } catch (error) {
      // Not the error's message, which may quote a header.
      const { cause, name } = error as Error & { cause?: { code?: string } }
      const { reason } = request.signal
      return { failure: typeof reason === 'string' ? reason : String(cause?.code ?? name) }
    } finally {
      clearTimeout(timer)
      this.#open.delete(request)
      request.abort()
    }
  }
}
