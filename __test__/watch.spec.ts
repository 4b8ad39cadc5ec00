import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { hostname, userInfo } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { describe, expect, onTestFinished, test } from 'vitest'
import { openGuard, post, privateText, READ } from './support/guard.js'
import { cofferdam, environment, githubToken, journal, random, scratch, wholeJournal } from './support/index.js'
import { configFile, proxied, raw, real, until } from './support/mcp.js'

describe('watch mode', () => {
  test('changes and stops nothing, and journals what it would have done', async () => {
    const [root, token, plan] = [scratch({ '.env': 'A=1\n' }), githubToken(), privateText()]
    const guard = openGuard({ root, mode: 'watch', watermark: true, restore: true })
    const result = { plan, token }
    expect(await guard.afterCall(READ, result)).toEqual({ result, changed: false })
    for (const call of [{ tool: 'read', args: { file_path: '.env' } }, post(token), post(plan), post(plan), post(Promise.resolve())])
      expect(await guard.beforeCall(call)).toEqual({ action: 'allow' })
    const stream = guard.wrap('tail', async function* () { yield* [token.slice(0, 9), token.slice(9)] })
    const pieces = []
    for await (const piece of stream({})) pieces.push(piece)
    expect(pieces).toEqual([token.slice(0, 9), token.slice(9)])

    const events = journal(root).slice(0, 6)
    expect(events.map(({ type, mode }) => `${type} ${mode}`)).toEqual(['mask', 'block', 'block', 'ask', 'flow', 'block'].map((type) => `${type} watch`))
    expect(JSON.stringify(events)).not.toContain(token)
  })

  test('in the proxy passes every byte, and is no guard to status or the self-test', async () => {
    const [project, HOME] = [scratch({ '.env': `DB_PASSWORD=${random()}\n` }), scratch({ '.secret-guard/config.json': '{"mode": "watch"}' })]
    const clients = [raw([real('filesystem'), project]), raw(proxied([real('filesystem'), project]), { HOME })]
    for (const client of clients) {
      await client.initialize()
      await client.request('tools/list')
      await client.call('read_text_file', { path: join(project, '.env') })
    }
    expect(clients[1].lines).toEqual(clients[0].lines)
    expect(clients[1].stderr).toContain('watch mode')
    expect(existsSync(join(HOME, '.secret-guard/offers'))).toBe(false)
    for (const args of [['status'], ['check', '--self-test']])
      expect(cofferdam(args, { cwd: project, env: environment(HOME) })).toMatchObject({ status: 1, stdout: expect.stringContaining('watch') })
  })
})

describe('the journal', () => {
  test("has a guard's start, and says in each line who was at work", async () => {
    const [project, HOME] = [scratch({ '.env': 'A=1\n' }), scratch()]
    const client = raw(proxied([real('filesystem'), project]), { HOME })
    await client.initialize()
    await client.call('read_text_file', { path: join(project, '.env') })
    const actor = { v: 1, user: userInfo().username, machine: hostname(), project, session: expect.any(String) }
    expect(wholeJournal(HOME)).toMatchObject([{ ...actor, type: 'start', agent: 'proxy' }, { ...actor, type: 'block', agent: 'raw' }])
  })

  test('escapes what a terminal would obey, and loses none of it', async () => {
    const [root, name] = [scratch(), 'a\x9b2J\u202e\u2028\x7f']
    await openGuard({ root }).beforeCall({ tool: 'read', session: name, args: { file_path: `${name}/.env` } })
    expect(readFileSync(join(root, '.secret-guard/logs/events.jsonl'), 'utf8')).toMatch(/^[ -~\ufffd]+\n$/)
    expect(journal(root)[0].session).toBe(name)
  })
})

test('the webhook hears of a refusal and a no, if it is asked to, and of none of the data', async () => {
  const bodies = []
  const receiver = createServer(async (request, response) => response.end(void bodies.push(JSON.parse(await text(request))))).listen(0, '127.0.0.1')
  onTestFinished(() => void receiver.close())
  await once(receiver, 'listening')
  const [webhook, token, plan] = [{ url: `http://127.0.0.1:${receiver.address().port}`, allowLoopback: true }, githubToken(), privateText()]
  for (const onRefusal of [false, true]) {
    const guard = openGuard({ webhook: { ...webhook, onRefusal } })
    await guard.afterCall(READ, plan)
    await guard.beforeCall({ ...post(token), session: 'one' })
    expect(guard.resolve((await guard.beforeCall(post(plan))).id, false)).toBeUndefined()
    await guard.close()
  }
  cofferdam(['check', '--config', configFile({ webhook: { ...webhook, onRefusal: true } }), '--shell', 'cat .env'])
  await until(() => bodies.length > 1)
  expect(bodies).toMatchObject([{ event: 'call_refused', session_id: 'one', tool: 'post', machine: hostname() }, { event: 'call_declined' }])
  for (const data of [token, plan]) expect(JSON.stringify(bodies)).not.toContain(data)
})

describe("the report of a team's journals", () => {
  const lines = (user, events) => events.map((event) => `${JSON.stringify({ v: 1, user, machine: `${user}-pc`, mode: 'watch', ...event })}\n`).join('')
  const asked = (day, setting, project = '/home/a/shop') => ({ type: 'ask', time: `2026-03-${day}T12:00:00+00:00`, rule: 'private-text', setting, project })
  const start = { type: 'start', time: '2026-03-01T13:00:00+01:00' }
  const collected = () =>
    scratch({
      'a-pc/events.jsonl': lines('a', [start, asked('08', '{"x":1}'), asked('09', '{"y":1}'), asked('15', '{"x":1}'), { ...asked('10'), type: 'block', rule: 'secret' }]),
      'b-pc/b/.secret-guard/logs/events.jsonl': lines('b', [start, asked('08', '{"z":1}', 'C:\\work\\blog'), { ...asked('20'), mode: undefined, type: 'block' }]),
    })
  const report = (...flags) => cofferdam(['report', collected(), ...flags], { env: { ...environment(), TZ: 'UTC' } })

  test('reads as a forecast, apart from what was enforced', () => {
    const { forecast, guards, first } = JSON.parse(report('--json').stdout)
    expect(forecast).toMatchObject({ interruptions: 5, users: 2, days: 14, perWeek: 3, unavoidable: { total: 1 } })
    expect([forecast.remedies.rows[0], guards.total, first]).toMatchObject([{ setting: '{"x":1}', count: 2 }, 2, '2026-03-01T12:00:00.000Z'])
    expect(report().stdout).toMatch(/1 {2}call refused[^]*about 3 times a week, or 1.5 for each of 2 users[^]*2 {2}\{"x":1\} {2}\(40 %[^]*b@b-pc/)
  })

  test.each([
    [['--since', '2026-03-09'], 4],
    [['--since', '2026-03-08', '--until', '2026-03-09T12:00Z'], 2],
    [['--since', '7d'], 0],
    [['--project', 'BLOG'], 1],
    [['--project', '/home/a/shop/'], 5],
    [['--project', 'hop'], 0],
  ])('is filtered by %j', (flags, events) => {
    expect(JSON.parse(report('--json', ...flags).stdout)).toMatchObject({ events, excluded: 8 - events })
  })

  test.each(['yesterday', '2026-02-30', '3/1/2026', ''])('refuses the time %j', (time) => {
    expect(report('--since', time)).toMatchObject({ status: 2, stderr: expect.stringContaining('takes a date') })
  })
})
