// Masks whatever a wrapped tool function gives back: a value, an error or a stream.

import stream = require('node:stream')
import type { Call, Guard, Source } from '../../binding.cjs'
import native = require('./addon.cjs')
import type { Driver } from './driver.cjs'

type Piece = string | Uint8Array

/** Up to this length, a stream's strings keep their own bounds, since each may be a message of its own. */
const MAX_HELD = 4096

export class Output {
  constructor(
    private readonly guard: Guard,
    private readonly driver: Driver,
    private readonly call: Call,
  ) {}

  /** `value` masked. A stream comes back as a stream of the same kind. */
  async result(value: unknown): Promise<unknown> {
    if (value instanceof Response) {
      const headers = new Headers(await this.#mask(value.headers, 'beside'))
      headers.delete('content-length')
      const body = value.body && ((await this.result(value.body)) as ReadableStream)
      const origin = { url: { value: await this.#mask(value.url, 'beside') }, redirected: { value: value.redirected } }
      return Object.defineProperties(new Response(body, { status: value.status, statusText: await this.#mask(value.statusText, 'beside'), headers }), origin)
    }
    if (value instanceof ReadableStream) {
      const reader = value.getReader()
      return readableStreamOf(this.#pieces({ next: () => reader.read() as Promise<IteratorResult<unknown>> }), (why) => reader.cancel(why))
    }
    if (value instanceof stream.Readable) {
      const { readableObjectMode: objectMode, readableEncoding } = value
      // An error before the first read would else end the process. That read still meets it.
      const pieces = this.#pieces(value.on('error', () => {})[Symbol.asyncIterator]())
      const masked = stream.Readable.from(pieces, { objectMode, encoding: readableEncoding ?? undefined })
      // Destroying `masked` alone would wait for the piece that is being read, which may never come.
      const destroy = (error?: Error): stream.Readable => {
        value.destroy()
        return stream.Readable.prototype.destroy.call(masked, error)
      }
      return Object.assign(masked, { destroy })
    }
    if (isAsyncIterable(value)) return this.#pieces(value[Symbol.asyncIterator]())
    const { result, summary } = await this.driver.mask(this.call, value)
    // An object has no place for the line that explains its placeholders.
    return summary && typeof result === 'string' ? `${result}\n${summary}` : result
  }

  /** What to throw in place of `error`: itself if it is clean, and else a masked copy of the same class. */
  async error(error: unknown): Promise<unknown> {
    try {
      return await this.#mask(error, 'failure')
    } catch (refusal) {
      if (!(error instanceof Error)) throw refusal
      // Fields that cannot be checked, such as a socket that refers to itself, are dropped.
      const copy = Object.setPrototypeOf(new Error(), Object.getPrototypeOf(error))
      for (const key of ['name', 'message', ...Object.getOwnPropertyNames(error)]) {
        const value = await this.#mask(Reflect.get(error, key), key === 'message' ? 'failure' : 'beside').catch(() => undefined)
        const enumerable = Object.prototype.propertyIsEnumerable.call(error, key)
        Object.defineProperty(copy, key, { value, enumerable, writable: true, configurable: true })
      }
      return copy
    }
  }

  /** Text is held back until its line, or its private key, is whole. Any other piece is masked alone. */
  async *#pieces(iterator: AsyncIterator<unknown>): AsyncGenerator<unknown, unknown> {
    let held: Piece[] = []
    try {
      for (;;) {
        const step = await attempt(() => iterator.next())
        if ('error' in step) {
          yield* await this.#texts(held)
          throw await this.error(step.error)
        }
        const { done, value } = step
        const isText = !done && (typeof value === 'string' || value instanceof Uint8Array)
        if (isText) held.push(value)
        if (!isText || asLatin1(value).includes('\n')) {
          const [whole, rest] = isText ? this.#cut(held) : [held, []]
          held = rest
          yield* await this.#texts(whole)
        }
        if (done) return value === undefined ? value : await this.result(value)
        if (!isText) yield await this.#mask(value)
      }
    } finally {
      await this.#end(iterator)
    }
  }

  /** A generator's `finally` runs now, and may throw too. */
  async #end(iterator: AsyncIterator<unknown>): Promise<void> {
    const step = await attempt(async () => (await iterator.return?.()) ?? {})
    if ('error' in step) throw await this.error(step.error)
  }

  /** The start of `pieces` that can be masked now, and the rest. A long text is cut at a line; a short one waits. */
  #cut(pieces: Piece[]): [Piece[], Piece[]] {
    const text = pieces.map(asLatin1).join('')
    const { length } = native.completePart(this.guard, text)
    if (length === text.length) return [pieces, []]
    const isString = pieces.every((piece) => typeof piece === 'string')
    if (length === 0 || (isString && text.length < MAX_HELD)) return [[], pieces]
    const asPiece = (part: string): Piece => (isString ? part : Buffer.from(part, 'latin1'))
    return [[asPiece(text.slice(0, length))], [asPiece(text.slice(length))]]
  }

  /** `pieces` masked. They stay apart unless a secret runs from one into the next, since a framework may keep only the last. */
  async #texts(pieces: Piece[]): Promise<Piece[]> {
    if (pieces.length === 0) return []
    if (!pieces.every((piece) => typeof piece === 'string')) return [await this.#mask(Buffer.concat(pieces.map((it) => Buffer.from(it))))]
    const whole = await this.#mask(pieces.join(''))
    const apart = pieces.length > 1 ? await this.#mask(pieces, 'beside') : [whole]
    return whole === pieces.join('') || whole === apart.join('') ? apart : [whole]
  }

  async #mask<T>(value: T, source?: Source): Promise<T> {
    return (await this.driver.mask(this.call, value, source)).result
  }
}

async function attempt<T>(step: () => Promise<T>): Promise<T | { error: unknown }> {
  try {
    return await step()
  } catch (error) {
    return { error }
  }
}

function asLatin1(piece: Piece): string {
  return typeof piece === 'string' ? piece : Buffer.from(piece).toString('latin1')
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof Object(value)[Symbol.asyncIterator] === 'function'
}

function readableStreamOf(pieces: AsyncGenerator<unknown, unknown>, cancel: (why: unknown) => Promise<void>): ReadableStream {
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await pieces.next()
      if (done) controller.close()
      else controller.enqueue(value)
    },
    cancel,
  })
}
