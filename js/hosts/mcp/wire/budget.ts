// Bounds the messages that are in memory at once, so that no client or server can end the process by sending many.

/** A message with more values is refused. Each takes some hundred bytes to check, however short it is. */
const MAX_VALUES = 1 << 19
/** Each word and line takes memory too. 128 MiB of prose has less whitespace and punctuation than this. */
const MAX_PUNCTUATION = 1 << 25
/** JSON's own escapes, such as a line end, are undone once. One inside the text makes a further copy, with a map back. */
const [JSON_ESCAPE, INNER_ESCAPE] = [4, 16]
/** What each byte in a string counts for. `=`, `:` and `@` count for more, since each may mark a secret or an address. */
const WEIGHTS = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte)
  return '%&'.includes(character) ? INNER_ESCAPE : '=:@'.includes(character) ? 8 : Number(byte < 128 && !/[a-z\d]/i.test(character))
})
/** What one value counts for, besides its own bytes. */
const BYTES_PER_VALUE = 32
/** A shorter message cannot have enough values to matter. */
const WORTH_COUNTING = 256 << 10
/** One principal's share has room for a message of the largest size, and leaves some of the whole to the others. */
const MAX_BYTES = { principal: 160 << 20, process: 256 << 20 }
/** Below this, a principal is served however much the others hold. */
const ASSURED_BYTES = 4 << 20

export const NO_ROOM = 'cofferdam dropped a message, since too many large ones are under way; try again'

let heldByAll = 0

/** One principal's share. */
export class Budget {
  #held = 0

  /** A claim for one message, which starts at nothing. */
  lease(): Lease {
    return new Lease((bytes, mustFit) => {
      const held = this.#held + bytes
      const fits = held <= ASSURED_BYTES || (held <= MAX_BYTES.principal && heldByAll + bytes <= MAX_BYTES.process)
      if (mustFit && !fits) return false
      this.#held = held
      heldByAll += bytes
      return true
    })
  }
}

export class Lease {
  #bytes = 0

  constructor(private readonly change: (bytes: number, mustFit: boolean) => boolean) {}

  /** Claims `bytes` more, if there is room. */
  grow(bytes: number): boolean {
    const fits = this.change(bytes, true)
    if (fits) this.#bytes += bytes
    return fits
  }

  /** Claims `bytes` that are in memory already. */
  hold(bytes: number): this {
    this.change(bytes, false)
    this.#bytes += bytes
    return this
  }

  /** Claims room for the values in `json`, before it is parsed. Gives the cause if it may not be. */
  admit(json: Buffer): string | undefined {
    if (json.length < WORTH_COUNTING) return undefined
    const { values, punctuation } = count(json)
    if (values > MAX_VALUES) return `cofferdam dropped a message of more than ${MAX_VALUES} values`
    if (punctuation > MAX_PUNCTUATION) return `cofferdam dropped a message of more than ${MAX_PUNCTUATION} spaces and punctuation marks`
    return this.grow(values * BYTES_PER_VALUE) ? undefined : NO_ROOM
  }

  release(): void {
    this.change(-this.#bytes, false)
    this.#bytes = 0
  }
}

/** Counts the values in `json`, and weighs the punctuation in its strings. It stops once either is past its limit. */
function count(json: Buffer): { values: number; punctuation: number } {
  const [quote, backslash, comma, bracket, brace] = [0x22, 0x5c, 0x2c, 0x5b, 0x7b]
  let [values, punctuation] = [1, 0]
  for (let at = 0; at < json.length && values <= MAX_VALUES && punctuation <= MAX_PUNCTUATION; at++) {
    const byte = json[at]
    // Every value but the first follows a comma or an opening bracket.
    if (byte === comma || byte === bracket || byte === brace) values++
    if (byte !== quote) continue
    for (at++; at < json.length && json[at] !== quote; at++) {
      if (json[at] === backslash) punctuation += json[++at] === backslash ? INNER_ESCAPE : JSON_ESCAPE
      else punctuation += WEIGHTS[json[at] ?? 0] ?? 0
    }
  }
  return { values, punctuation }
}
