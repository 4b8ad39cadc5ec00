import type { Readable, Writable } from 'node:stream'

/** Up to this many bytes may wait behind the message that is being checked. */
const MAX_QUEUED = 16 << 20

/** Stops reading from a client's servers for as long as that client, or the guard, is slower than they are. */
export class Backpressure {
  readonly #sources = new Set<Readable>()
  /** The outputs that are full, and the messages that are waiting for the guard. */
  readonly #causes = new Set<unknown>()
  #checking = { count: 0, bytes: 0 }

  add(source: Readable): void {
    this.#sources.add(source.once('close', () => this.#sources.delete(source)))
    if (this.#causes.size > 0) source.pause()
    else source.resume()
  }

  /** To be called after each write to `output`, the last one too. */
  watch(output: Writable): void {
    const isFull = output.writableEnded ? output.writableLength > output.writableHighWaterMark : output.writableNeedDrain
    if (!isFull || output.destroyed || this.#causes.has(output)) return
    const open = (): void => this.#resume(output.off('drain', open).off('close', open))
    this.#pause(output.on('drain', open).on('close', open))
  }

  /** To be called for a message of `bytes` that has to wait until it is `checked`. */
  queue(bytes: number, checked: Promise<unknown>): void {
    this.#checking.bytes += bytes
    if (++this.#checking.count > 1 && this.#checking.bytes > MAX_QUEUED) this.#pause(checked)
    void checked.finally(() => {
      this.#checking = { count: this.#checking.count - 1, bytes: this.#checking.bytes - bytes }
      this.#resume(checked)
    })
  }

  #pause(cause: unknown): void {
    this.#causes.add(cause)
    for (const source of this.#sources) source.pause()
  }

  #resume(cause: unknown): void {
    if (this.#causes.delete(cause) && this.#causes.size === 0) for (const source of this.#sources) source.resume()
  }
}
