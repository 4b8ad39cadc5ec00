// Small edits to JSON with comments, each with an exact inverse. jsonc-parser's own `modify` reformats what it touches.

import { createScanner, type Edit, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser'

/** Throws if `text` does not parse. The error gives the position but no content, which may be secret. */
function parseJson(text: string): Node | undefined {
  const errors: ParseError[] = []
  let root: Node | undefined
  try {
    root = parseTree(text.replace(/^\ufeff/, ' '), errors, { allowTrailingComma: true, allowEmptyContent: true })
  } catch {
    throw new Error('it is nested too deeply')
  }
  if (!errors[0]) return root
  const lines = text.slice(0, errors[0].offset).replace(/^\ufeff/, '').split(/\r\n?|\n/)
  const problem = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, ' $&').toLowerCase()
  throw new Error(`line ${lines.length}, column ${(lines.at(-1) ?? '').length + 1}: this is not JSON (${problem})`)
}

export class Document {
  constructor(
    readonly text: string,
    /** Undefined if there is nothing but comments. */
    readonly root: Node | undefined = parseJson(text),
  ) {}

  get lineBreak(): string {
    return this.text.includes('\r\n') ? '\r\n' : '\n'
  }

  source(node: Node): string {
    return this.text.slice(node.offset, end(node))
  }

  /** Puts `items` at the start of the array `list`. */
  prepend(list: Node, items: string): Edit {
    const [first] = children(list)
    return first ? insertion(first.offset, `${items},${this.#gapBefore(first)}`) : insertion(list.offset + 1, items)
  }

  /** Puts a property after the one whose value is `value`. `source` is its value as it is to be written. */
  addAfter(value: Node, key: string, source: string): Edit {
    return insertion(end(value), `,${this.#gapBefore(value.parent ?? value)}"${key}": ${source}`)
  }

  /**
   * Puts `value` at the end of an array, or with a `key` of an object, laid out like what is there. In a container that
   * was empty it touches the bracket, which tells `removeAppended` that the container is the user's.
   */
  append(container: Node, value: unknown, key?: string): Edit {
    const unit = /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? '  '
    const last = children(container).at(-1)
    const startsLine = container === this.root && this.text.startsWith(this.lineBreak, container.offset + 1)
    const gap = last ? this.#gapBefore(last) : startsLine ? this.lineBreak + unit : ''
    const lines = JSON.stringify(value, null, unit)
    const laidOut = gap.includes('\n') ? lines.replaceAll('\n', gap) : lines.replace(/\n\s*/g, ' ')
    const item = key === undefined ? laidOut : `${JSON.stringify(key)}: ${laidOut}`
    return last ? insertion(end(last), `,${gap}${item}`) : insertion(container.offset + 1, gap + item)
  }

  /** Removes what `append` added as `value`, and the containers that were added for it. */
  removeAppended(value: Node): Edit {
    const item = value.parent?.type === 'property' ? value.parent : value
    const container = item.parent ?? item
    if (children(container).length > 1) return this.remove(value)
    if (container !== this.root && item.offset > container.offset + 1) return this.removeAppended(container)
    const { offset, length } = this.dropFirst(container, 1)
    return this.#cut(container.offset + 1, offset + length)
  }

  /** Takes the first `count` items out of the array `list`. */
  dropFirst(list: Node, count: number): Edit {
    const items = children(list)
    const [first = list, last = list, kept] = [items[0], items[count - 1], items[count]]
    if (kept) return this.#cut(first.offset, kept.offset)
    const { hasComma } = this.#scan(end(last), end(list) - 1)
    return this.#cut(first.offset, hasComma ? end(list) - 1 : end(last))
  }

  /** Removes an item, or the property whose value is `value`. It must not be the only one. */
  remove(value: Node): Edit {
    const property = value.parent?.type === 'property' ? value.parent : value
    const siblings = children(property.parent)
    const [before, after = property] = [-1, 1].map((step) => siblings[siblings.indexOf(property) + step])
    return before ? this.#cut(end(before), end(property)) : this.#cut(property.offset, after.offset)
  }

  /** The line break and indentation before `node` if it starts a line, else a space. */
  #gapBefore({ offset }: Node): string {
    let start = offset
    while (/[ \t]/.test(this.text.charAt(start - 1))) start--
    const lineBreak = /\r\n$|[\r\n]$/.exec(this.text.slice(Math.max(0, start - 2), start))
    return lineBreak ? lineBreak[0] + this.text.slice(start, offset) : ' '
  }

  /** Removes a range, but keeps the comments that the user has put in it. */
  #cut(from: number, to: number): Edit {
    return { offset: from, length: to - from, content: this.#scan(from, to).comments }
  }

  #scan(from: number, to: number): { comments: string; hasComma: boolean } {
    const text = this.text.slice(from, to)
    const [scanner, space] = [createScanner(text), /\s*/y]
    const found = { comments: '', hasComma: false }
    while (scanner.getPosition() < text.length) {
      scanner.scan()
      const token = text.slice(scanner.getTokenOffset(), (space.lastIndex = scanner.getPosition()))
      found.hasComma ||= token === ','
      if (token.startsWith('/')) found.comments += token + space.exec(text)?.[0]
    }
    return found
  }
}

export function replacement({ offset, length }: Node, content: string): Edit {
  return { offset, length, content }
}

export function children(node: Node | undefined): Node[] {
  return node?.children ?? []
}

/** The keys and values of `node`; empty unless it is an object. */
export function members(node: Node | undefined): [string, Node][] {
  if (node?.type !== 'object') return []
  return children(node).flatMap(({ children: [key, value] = [] }): [string, Node][] =>
    key && value ? [[key.value, value]] : [],
  )
}

/** The value of `key`. Of duplicate keys, clients read the last. */
export function member(node: Node | undefined, key: string): Node | undefined {
  return members(node).findLast(([name]) => name === key)?.[1]
}

export function insertion(offset: number, content: string): Edit {
  return { offset, length: 0, content }
}

export function end({ offset, length }: Node): number {
  return offset + length
}
