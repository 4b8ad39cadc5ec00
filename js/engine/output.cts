// Masks whatever a wrapped tool function gives back: a value, an error or a stream.

import buffer = require('node:buffer')
import stream = require('node:stream')
import util = require('node:util')
import type { Call, Guard, Source } from '../../binding.cjs'
import native = require('./addon.cjs')
import type { Driver } from './driver.cjs'

type Piece = string | Uint8Array

/** How many errors deep the causes of an error are followed. The rest is dropped. */
const MAX_CAUSES = 8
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
      const headers = await this.#mask([...value.headers].filter(([name]) => name !== 'content-length'), 'beside')
      const body = value.body && ((await this.result(value.body)) as ReadableStream)
      return new Response(body, { status: value.status, statusText: value.statusText, headers })
    }
    if (value instanceof ReadableStream) return readableStreamOf(this.#pieces(value))
    if (value instanceof stream.Readable) {
      const { readableObjectMode: objectMode, readableEncoding } = value
      return stream.Readable.from(this.#pieces(value), { objectMode, encoding: readableEncoding ?? undefined })
    }
    if (isAsyncIterable(value)) return this.#pieces(value)
    if (value instanceof Uint8Array) return this.#bytes(value)
    if (util.types.isNativeError(value)) return this.error(value)
    const { result, summary } = await this.driver.mask(this.call, value)
    // An object has no place for the line that explains its placeholders.
    return summary && typeof result === 'string' ? `${result}\n${summary}` : result
  }

  /** What to throw in place of `error`: itself if it is clean, and else a masked copy of the same class. */
  async error(error: unknown, depth = 0): Promise<unknown> {
    if (!util.types.isNativeError(error) && !(error instanceof Error)) return this.#mask(error, 'failure')
    const fields: Record<string, unknown> = { name: error.name, message: await this.#mask(error.message, 'failure') }
    const cause = (inner: unknown): unknown => (depth < MAX_CAUSES ? this.error(inner, depth + 1) : undefined)
    for (const key of Object.getOwnPropertyNames(error).filter((it) => !(it in fields))) {
      const value: unknown = Reflect.get(error, key)
      if (value instanceof Error) fields[key] = await cause(value)
      else if (Array.isArray(value) && value.some((it) => it instanceof Error)) fields[key] = await Promise.all(value.map(cause))
      // A field that cannot be checked, such as a socket that refers to itself, is dropped.
      else fields[key] = await (value instanceof Uint8Array ? this.#bytes(value) : this.#mask(value, 'beside')).catch(() => undefined)
    }
    if (Object.entries(fields).every(([key, value]) => Object.is(value, Reflect.get(error, key)))) return error
    const copy = Object.setPrototypeOf(new Error(), Object.getPrototypeOf(error))
    for (const [key, value] of Object.entries(fields)) {
      const enumerable = Object.prototype.propertyIsEnumerable.call(error, key)
      Object.defineProperty(copy, key, { value, enumerable, writable: true, configurable: true })
    }
    return copy
  }

  /** Text is held back until its line, or its private key, is whole. Any other piece is masked alone. */
  async *#pieces(source: AsyncIterable<unknown>): AsyncGenerator<unknown, unknown> {
    const iterator = source[Symbol.asyncIterator]()
    let held: Piece[] = []
    try {
      for (;;) {
        const { done, value } = await iterator.next().catch(async (error) => Promise.reject(await this.error(error)))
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
      await iterator.return?.()
    }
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
    if (!pieces.every((piece) => typeof piece === 'string')) return [await this.#bytes(Buffer.concat(pieces.map((it) => Buffer.from(it))))]
    const whole = await this.#mask(pieces.join(''))
    const apart = pieces.length > 1 ? await this.#mask(pieces, 'beside') : [whole]
    return whole === pieces.join('') || whole === apart.join('') ? apart : [whole]
  }

  /** Bytes that are not UTF-8 are read as Latin-1, which keeps every one of them. */
  async #bytes(bytes: Uint8Array): Promise<Uint8Array> {
    const encoding = buffer.isUtf8(bytes) ? 'utf8' : 'latin1'
    const { result, changed } = await this.driver.mask(this.call, Buffer.from(bytes).toString(encoding))
    return changed ? Buffer.from(result, encoding) : bytes
  }

  async #mask<T>(value: T, source?: Source): Promise<T> {
    return (await this.driver.mask(this.call, value, source)).result
  }
}

function asLatin1(piece: Piece): string {
  return typeof piece === 'string' ? piece : Buffer.from(piece).toString('latin1')
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof Object(value)[Symbol.asyncIterator] === 'function'
}

function readableStreamOf(pieces: AsyncGenerator<unknown, unknown>): ReadableStream {
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await pieces.next()
      if (done) controller.close()
      else controller.enqueue(value)
    },
    cancel: async () => void (await pieces.return(undefined)),
  })
}
