// A JSON file with comments, whose values know their place in it.

import {
  createScanner, findNodeAtLocation, getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode, visit,
} from 'jsonc-parser'
import { messageOf } from '../../../log.js'
import { native } from '../../../engine/index.cjs'

/** The parser recurses, and would overflow the stack. */
const MAX_NESTING = 64

type Path = (string | number)[]

export class ConfigError extends Error {
  readonly code = 'ERR_COFFERDAM_CONFIG'
}

interface Source {
  file: string
  text: string
}

/** A value in the file, or the lack of one. Errors give its place and never its content. */
export class Setting {
  private constructor(
    private readonly source: Source,
    readonly path: Path,
    private readonly node: Node | undefined,
    /** Where it is, or else where it should have been. */
    private readonly offset: number,
  ) {}

  static read(file: string): Setting {
    const source = { file, text: readText(file) }
    if (nestingOf(source.text) > MAX_NESTING) throw new ConfigError(`${file}: this is nested more than ${MAX_NESTING} levels deep`)
    const errors: ParseError[] = []
    const root = parseTree(source.text, errors, { allowTrailingComma: true })
    const [first] = errors
    if (first) {
      const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&').toLowerCase()
      throw new Setting(source, [], root, first.offset).error(`this is not JSON (${problem})`)
    }
    return new Setting(source, [], root, root?.offset ?? 0)
  }

  get isAbsent(): boolean {
    return this.node === undefined || this.node.type === 'null'
  }

  get isList(): boolean {
    return this.node?.type === 'array'
  }

  get value(): unknown {
    return this.node && structuredClone(getNodeValue(this.node))
  }

  get(...path: Path): Setting {
    return path.reduce<Setting>((parent, key) => {
      const node = parent.node && findNodeAtLocation(parent.node, [key])
      const offset = (node?.parent?.type === 'property' ? node.parent : node)?.offset
      return new Setting(parent.source, [...parent.path, key], node, offset ?? parent.offset)
    }, this)
  }

  /** The members of an object, but for comments in the form of keys. None if it is absent. */
  entries(): [string, Setting][] {
    if (this.isAbsent) return []
    if (this.node?.type !== 'object') throw this.error('expected an object')
    const seen = new Set<string>()
    return (this.node.children ?? []).flatMap(({ children: [name, node] = [], offset }) => {
      const key = String(name?.value)
      if (/^(_comment|\/\/)/.test(key)) return []
      const member = new Setting(this.source, [...this.path, key], node, offset)
      if (seen.has(key)) throw member.error('this key is given twice')
      seen.add(key)
      return [[key, member]]
    })
  }

  items(): Setting[] {
    if (!this.isAbsent && !this.isList) throw this.error('expected an array')
    return (this.node?.children ?? []).map((_, index) => this.get(index))
  }

  text(): string {
    if (this.node?.type !== 'string') throw this.error(this.isAbsent ? 'this is missing' : 'expected a string')
    return this.node.value as string
  }

  /** A string, or a number or a boolean as it is written, since people leave the quotes off `8080` and `true`. */
  word(): string {
    const { node } = this
    if (node?.type !== 'number' && node?.type !== 'boolean') return this.text()
    return this.source.text.slice(node.offset, node.offset + node.length)
  }

  count(): number | undefined {
    const { value } = this
    if (!this.isAbsent && !(Number.isSafeInteger(value) && Number(value) > 0))
      throw this.error('expected a whole number, 1 or more')
    return (value as number | null) ?? undefined
  }

  /** `file:line:column`. */
  get place(): string {
    const lines = this.source.text.slice(0, this.offset).split(/\r\n?|\n/)
    return `${this.source.file}:${lines.length}:${(lines.at(-1) ?? '').length + 1}`
  }

  /** The place of every value in the file, by its path. A member's is that of its key. */
  places(): Record<string, string> {
    const places = new Map<string, string>()
    const note = (path: Path, line: number, column: number): void => {
      if (!places.has(spelled(path))) places.set(spelled(path), `${this.source.file}:${line + 1}:${column + 1}`)
    }
    visit(this.source.text, {
      onObjectProperty: (key, _offset, _length, line, column, path) => note([...path(), key], line, column),
      onObjectBegin: (_offset, _length, line, column, path) => note(path(), line, column),
      onLiteralValue: (_value, _offset, _length, line, column, path) => note(path(), line, column),
    })
    return Object.fromEntries(places)
  }

  describe(problem: string): string {
    return [this.place, spelled(this.path), problem].filter(Boolean).join(': ')
  }

  error(problem: string): ConfigError {
    return new ConfigError(this.describe(problem))
  }
}

function nestingOf(text: string): number {
  const scanner = createScanner(text, true)
  let [depth, deepest] = [0, 0]
  for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
    const character = text[scanner.getTokenOffset()] ?? ''
    depth = Math.max(0, depth + Number('[{'.includes(character)) - Number(']}'.includes(character)))
    deepest = Math.max(deepest, depth)
  }
  return deepest
}

/** Such as `rules[0].effect`. */
function spelled(path: Path): string {
  return path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`)).join('').slice(1)
}

function readText(file: string): string {
  let text: string
  try {
    text = native.readText(file)
  } catch (error) {
    throw new ConfigError(`${file}: ${messageOf(error)}`)
  }
  // A command or a path with a character replaced would fail in some obscure way.
  if (text.includes('\ufffd')) throw new ConfigError(`${file}: this is not UTF-8 text; save it as UTF-8`)
  return text
}

/** `${NAME}`, `${env:NAME}` and `${NAME:-default}`, as MCP clients have them. */
export function expanded(setting: Setting): string {
  const variable = /\$\{(?:env:|(input:))?([\w-]+?)(?::-([^}]*))?\}/g
  return setting.word().replace(variable, (_, input?: string, name = '', fallback?: string) => {
    if (input) throw setting.error('cofferdam cannot prompt for an input; name an environment variable, as in ${NAME}')
    const value = process.env[name] || (fallback ?? process.env[name])
    if (value === undefined) throw setting.error(`the environment variable ${name} is not set`)
    return value
  })
}
