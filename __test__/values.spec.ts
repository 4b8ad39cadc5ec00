import { execSync } from 'node:child_process'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { inspect } from 'node:util'
import { Guard } from 'cofferdam'
import { describe, expect, test } from 'vitest'
import { openGuard, post, READ } from './support/guard.js'
import { githubToken, scratch } from './support/index.js'

const HOLDERS = {
  Buffer: (text) => execSync(`echo ${text}`),
  'bytes that are no text': (text) => Buffer.concat([Buffer.from([0xff, 0xfe, 0]), Buffer.from(` ${text} `)]),
  Uint8Array: (text) => new TextEncoder().encode(text),
  ArrayBuffer: (text) => new TextEncoder().encode(text).buffer,
  Error: (text) => new TypeError(`failed with ${text}`),
  "an Error's cause": (text) => new Error('failed', { cause: new Error(text) }),
  Map: (text) => new Map([['a', text]]),
  "a Map's key": (text) => new Map([[text, 1]]),
  Set: (text) => new Set([text]),
  URL: (text) => new URL(`https://example.com/?a=${text}`),
  URLSearchParams: (text) => new URLSearchParams({ a: text }),
  Headers: (text) => new Headers({ a: text }),
  'a boxed string': (text) => Object(text),
  toJSON: (text) => ({ toJSON: () => ({ text }) }),
  'a field that toJSON hides': (text) => ({ text, toJSON: () => ({}) }),
  "an array's toJSON": (text) => Object.assign([], { toJSON: () => text }),
  "a function's toJSON": (text) => Object.assign(() => {}, { toJSON: () => text }),
  "an Error's toJSON": (text) => new (class extends Error { toJSON() { return text } })(),
  "a match's input": (text) => `a ${text}`.match(/a/),
  "a Map's field": (text) => Object.assign(new Map(), { text }),
  "a Buffer's field": (text) => Object.assign(Buffer.from('a'), { text }),
  'a getter': (text) => new (class { get text() { return text } })(),
  'an inherited field': (text) => Object.create({ text }),
  'a field that is not enumerable': (text) => Object.defineProperty({}, 'text', { value: text }),
  toString: (text) => ({ toString: () => text }),
}
const UNREADABLE = {
  Promise: (text) => Promise.resolve(text),
  Blob: (text) => new Blob([text]),
  Response: (text) => new Response(text),
  stream: (text) => Readable.from([text]),
  generator: (text) => [text].values(),
  iterable: (text) => ({ [Symbol.iterator]: () => [text].values() }),
}
const shown = (value) => `${value.held} ${value.held.text} ${inspect(value, { depth: 9 })} ${JSON.stringify(value)} ${value.held?.byteLength ? Buffer.from(value.held) : ''}`

describe('a secret', () => {
  test.each(Object.entries(HOLDERS))('in %s is masked, and is not sent', async (_, hold) => {
    const [guard, token] = [openGuard(), githubToken()]
    expect(await guard.beforeCall(post({ held: hold(token) }))).toMatchObject({ action: 'deny' })
    const { result } = await guard.afterCall(READ, { held: hold(token) })
    expect(shown(result)).not.toContain(token)
  })

  test.each(Object.entries(UNREADABLE))('in a %s, which cannot be read, is refused', async (_, hold) => {
    const [guard, token] = [openGuard(), githubToken()]
    expect(await guard.beforeCall(post({ held: hold(token) }))).toMatchObject({ action: 'deny' })
    await expect(guard.afterCall(READ, { held: hold(token) })).rejects.toThrow(/cannot/)
  })
})

test.each(Object.entries(HOLDERS))('%s with no secret comes back as the same object', async (_, hold) => {
  const held = hold('hello')
  expect((await openGuard().afterCall(READ, { held })).result.held).toBe(held)
})

test.each(['Buffer', 'Error', 'Map', 'Set', 'Headers'])('a masked %s is still one', async (kind) => {
  const held = HOLDERS[kind](githubToken())
  expect((await openGuard().afterCall(READ, held)).result).toBeInstanceOf(held.constructor)
})

test('a path that a getter gives is judged', async () => {
  const args = new (class { get file_path() { return '.env' } })()
  expect((await openGuard().beforeCall({ tool: 'read', args })).rule).toBe('env-file')
})

test('wrap masks a status text, and the errors of an iterator at either end', async () => {
  const [guard, token] = [openGuard(), githubToken()]
  const run = (tool) => guard.wrap('fetch', async () => tool())({})
  const fail = () => { throw new Error(token) }
  expect((await run(() => new Response('', { statusText: token }))).statusText).toContain('[redacted:')
  await expect((await run(() => ({ [Symbol.asyncIterator]: () => ({ next: fail }) }))).next()).rejects.toThrow('[redacted:')
  const lines = await run(() => ({ [Symbol.asyncIterator]: () => ({ next: async () => ({ value: 'a\n' }), return: fail }) }))
  await lines.next()
  await expect(lines.return()).rejects.toThrow('[redacted:')
})

describe('a path rule', () => {
  const effect = (match, path, root = scratch()) =>
    openGuard({ root, rules: [{ id: 'mine', match, effect: 'block' }] }).sgStatus({ check: path }).check.effect

  test.each(['exports', '/exports', 'exports/', '**/exports', 'exports/*', './exports', 'EXPORTS'])('%s covers the files below that folder', (match) => {
    expect(['exports/a.csv', 'exports/2026/a.csv', 'exports.md'].map((path) => effect(match, path))).toEqual(['block', 'block', 'allow'])
  })

  test.each(['~', '~/'])('%s covers the home folder', (match) => {
    expect([effect(match, join(homedir(), 'a')), effect(match, '/a')]).toEqual(['block', 'allow'])
  })

  test('is not about the folders around the workspace', () => {
    expect(effect('app', 'main.c', `${scratch({ 'app/main.c': '' })}/app`)).toBe('allow')
  })

  test('matches a name whether it is composed or decomposed', () => {
    const [composed, decomposed] = ['NFC', 'NFD'].map((form) => 'café.txt'.normalize(form))
    expect([effect(composed, decomposed), effect(decomposed, composed)]).toEqual(['block', 'block'])
  })

  test.each(['../exports', '$HOME/exports', '%USERPROFILE%/exports', 'a\nb', '~root/exports', 'my\\ file'])('%j, which can match nothing, is an error', (match) => {
    expect(() => effect(match, 'a')).toThrow(/rules\[0\]\.match/)
  })

  test('may come from a file with comments, but not from one in another encoding', () => {
    const text = '// mine\n{"rules": [{"id": "mine", "match": "café", "effect": "block"},]}'
    const root = scratch({ 'a.json': text, 'b.json': Buffer.from(text, 'latin1') })
    expect(openGuard({ root, rulesFile: 'a.json' }).sgStatus({ check: 'café' }).check.effect).toBe('block')
    expect(() => new Guard({ root, rulesFile: 'b.json' })).toThrow(/UTF-8/)
  })
})
