// The edits of `Document` for TOML, where a JSON string or array is written the same way but a property is a line.

import type { Edit, Node } from 'jsonc-parser'
import { native } from '../engine/index.cjs'
import { children, Document, end, insertion } from './document.js'

function withParents(node: Node, parent?: Node): Node {
  children(node).forEach((child) => withParents(child, node))
  return Object.assign(node, { parent })
}

export class TomlDocument extends Document {
  constructor(text: string) {
    super(text, withParents(native.readClientSettings('config.toml', text).toml as Node))
  }

  override addAfter(value: Node, key: string, source: string): Edit {
    const { start, prefix, isInline } = this.#layoutOf(value)
    if (isInline) return insertion(end(value), `, ${prefix}${key} = ${source}`)
    const lineEnd = end(value) + this.text.slice(end(value)).search(/\r?\n|$/)
    const indent = /^[ \t]*/.exec(this.text.slice(start))?.[0]
    return insertion(lineEnd, `${this.lineBreak}${indent}${prefix}${key} = ${source}`)
  }

  override remove(value: Node): Edit {
    const { start, isInline } = this.#layoutOf(value)
    const from = isInline ? start - 1 : start - (this.text[start - 2] === '\r' ? 2 : 1)
    return { offset: from, length: end(value) - from, content: '' }
  }

  /** Where the property of `value` starts, with the whitespace before it, and what stands before its last key, as in `servers.a.`. */
  #layoutOf(value: Node): { start: number; prefix: string; isInline: boolean } {
    const { offset } = value.parent ?? value
    const line = this.text.slice(this.text.lastIndexOf('\n', offset) + 1, offset)
    const [lead = '', prefix = ''] = /[ \t]*((?:(?:[\w-]+|"[^"]*"|'[^']*')[ \t]*\.[ \t]*)*)$/.exec(line) ?? []
    let isInline = false
    for (let around = value.parent; around; around = around.parent) {
      isInline ||= around.type === 'object' && this.text[around.offset] === '{'
    }
    return { start: offset - lead.length, prefix, isInline }
  }
}
