import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { inspect } from 'node:util'
import { describe, expect, test, vi } from 'vitest'
import { openGuard } from './support/guard.js'
import { githubToken, random, scratch } from './support/index.js'

const PLAN = 'We will close the northern warehouse in March, and tell the staff there in February.'
const MASKED = '[redacted:github-token:40]'
const open = (options = {}, files = {}) => openGuard({ root: scratch(files), ...options })
const collect = (pieces) => Readable.from(pieces).toArray()

test('a call that may not run throws its reason, and any other passes all through', async () => {
  const result = { lines: ['a'] }
  const run = vi.fn(function () {
    return this.result
  })
  const tool = { result, read: open().wrap('read_file', run) }
  await expect(tool.read({ path: '.env' })).rejects.toMatchObject({ code: 'ERR_COFFERDAM_REFUSED', rule: 'env-file' })
  expect(run).not.toHaveBeenCalled()
  expect(await tool.read({ path: 'a.txt' }, 'context')).toBe(result)
  expect(run).toHaveBeenCalledWith({ path: 'a.txt' }, 'context')
})

test('wrong options are refused at once', () => {
  expect(() => open().wrap('a', () => {}, { onAsk: () => true })).toThrow(/^onAsk: /)
  expect(() => open().wrap(() => {})).toThrow(TypeError)
})

test.each([
  [undefined, 0, 0],
  [() => false, 2, 0],
  [() => 'yes', 2, 0],
  [() => Promise.reject(new Error('no dialog')), 2, 0],
  [() => 'once', 2, 2],
  [async () => true, 1, 2],
])('with the answer %s, two calls are asked about %i times, and %i run', async (answer, asked, ran) => {
  const [guard, ask, post] = [open(), answer && vi.fn(answer), vi.fn()]
  await guard.wrap('read_file', () => PLAN)({ path: 'plan.txt' })
  const guarded = guard.wrap('post', post, { server: 'chat', ask })
  await guarded({ text: PLAN }).catch(() => {})
  await guarded({ text: PLAN }).catch(() => {})
  expect([ask?.mock.calls.length ?? 0, post.mock.calls.length]).toEqual([asked, ran])
})

test.each([
  [{}, true],
  [{ restore: false }, false],
])('with %j, a masked file can be written back: %s', async (options, isRestored) => {
  const token = githubToken()
  const root = scratch({ 'a.js': `key = '${token}'\n` })
  const guard = openGuard({ root, ...options })
  const read = guard.wrap('read_file', ({ path }) => ({ content: readFileSync(join(root, path), 'utf8') }))
  const write = guard.wrap('write_file', ({ path, content }) => writeFileSync(join(root, path), content))
  const { content } = await read({ path: 'a.js' })
  expect(content).toBe(`key = '${MASKED}'\n`)
  await write({ path: 'a.js', content: `${content}// more\n` }).catch(() => {})
  expect(readFileSync(join(root, 'a.js'), 'utf8')).toBe(`key = '${token}'\n${isRestored ? '// more\n' : ''}`)
})

test('an error keeps its class and its code, and loses its secrets wherever they are', async () => {
  class LoginError extends Error {}
  const token = githubToken()
  const cause = new AggregateError([new DOMException(token)], 'all failed')
  const error = Object.assign(new LoginError(`bad ${token}`, { cause }), { code: 'E_LOGIN', stdout: Buffer.from(token), request: { token } })
  error.request.self = error.request
  const failing = (thrown) => open().wrap('login', () => Promise.reject(thrown))({}).catch((it) => it)
  const caught = await failing(error)
  expect(caught).toBeInstanceOf(LoginError)
  expect([caught.code, caught.message, `${caught.stdout}`, caught.cause.errors[0].message]).toEqual(['E_LOGIN', `bad ${MASKED}`, MASKED, MASKED])
  expect(inspect(caught, { depth: 9 })).not.toContain(token)
  const clean = new RangeError('too far')
  expect([await failing(token), (await failing(clean)) === clean]).toEqual([MASKED, true])
})

describe('a stream', () => {
  const kinds = {
    iterable: [(pieces) => Readable.from(pieces).iterator(), (it) => Symbol.asyncIterator in it],
    web: [(pieces) => Readable.toWeb(Readable.from(pieces.map((it) => Buffer.from(it)))), (it) => it instanceof ReadableStream],
    node: [(pieces) => Readable.from(pieces.map((it) => Buffer.from(it)), { objectMode: false }), (it) => it instanceof Readable],
    response: [(pieces) => new Response(pieces.join('')), (it) => it instanceof Response],
  }
  test.each(Object.keys(kinds))('stays a %s, and is masked wherever it is cut', async (kind) => {
    const [[make, isSameKind], token, known] = [kinds[kind], githubToken(), random()]
    const whole = `é one\nkey ${token} and ${known}\nend`
    const guarded = open({}, { '.env': `DB_PASSWORD=${known}` }).wrap('logs', ({ at }) => make([whole.slice(0, at), whole.slice(at)]))
    for (let at = 1; at < whole.length; at += 3) {
      const result = await guarded({ at })
      expect(isSameKind(result)).toBe(true)
      expect(await text(result.body ?? result)).toBe(`é one\nkey ${MASKED} and [redacted:known-secret:24]\nend`)
    }
  })

  test('from a generator is there at once, and keeps its messages apart', async () => {
    const token = githubToken()
    const pieces = open().wrap('work', async function* () {
      yield* ['loading', `done with ${token}`, { token }]
      throw new Error(token)
    })({})
    const seen = []
    await expect((async () => { for await (const piece of pieces) seen.push(piece) })()).rejects.toThrow(MASKED)
    expect(seen).toEqual(['loading', `done with ${MASKED}`, { token: MASKED }])
  })

  test('gives a whole line without waiting, stops its source with its reader, and is remembered', async () => {
    const [guard, ended] = [open(), vi.fn()]
    const pieces = guard.wrap('read_file', async function* () {
      try {
        for (;;) yield `${PLAN}\n`
      } finally {
        ended()
      }
    })({ path: 'plan.txt' })
    expect((await pieces.next()).value).toBe(`${PLAN}\n`)
    await pieces.return()
    expect(ended).toHaveBeenCalledOnce()
    const refused = guard.wrap('post', async function* () { yield 'posted' }, { server: 'chat' })
    await expect(collect(refused({ text: PLAN }))).rejects.toMatchObject({ rule: 'private-text' })
  })
})
