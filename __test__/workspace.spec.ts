import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { cofferdam, environment, journal, random, ROOT, scratch } from './support/index.js'
import { connect, NODE, proxied, raw, textOf, WIRE } from './support/mcp.js'

const SHELL = join(ROOT, '__test__/fixtures/shell-server.mjs')

/** A project whose log shows its password, and a home folder for a proxy to be started in. */
function setting() {
  const password = random(20)
  return { password, project: scratch({ '.env': `DB_PASSWORD=${password}\n`, 'app.log': `tried ${password}` }), HOME: scratch() }
}

describe('a proxy knows the values of the project', () => {
  test.each([
    ['in --root', (project) => ({ args: proxied([WIRE], ['--root', project]) })],
    ["among its server's arguments", (project) => ({ args: proxied([WIRE, project]) })],
    ["in an option of its server's", (project) => ({ args: proxied([WIRE, `--dir=${project}`]) })],
    ['that it was started in', (project) => ({ args: proxied([WIRE]), cwd: project })],
  ])('%s', async (_, how) => {
    const { password, project, HOME } = setting()
    const { args, cwd = HOME } = how(project)
    const { call } = await connect('v2', args, { env: { HOME, DOCUMENT: `tried ${password}` }, cwd })
    expect(textOf(await call('document'))).toContain('[redacted:known-secret')
    expect(journal(HOME).filter(({ type }) => type === 'error')).toEqual([])
  })

  test.each(['--root', 'its folder'])('at the top of the checkout, when %s is below that', async (how) => {
    const [password, HOME] = [random(20), scratch()]
    const inner = join(scratch({ '.git/HEAD': '', '.env': `DB_PASSWORD=${password}\n`, 'pkg/web/package.json': '{}' }), 'pkg/web')
    const { call } = await connect('v2', proxied([WIRE], how === '--root' ? [how, inner] : []), { env: { HOME }, cwd: inner })
    expect((await call('post', { body: password })).isError).toBe(true)
  })

  test('that a slow client names as a root, for a call straight after the handshake', async () => {
    const { password, project, HOME } = setting()
    const handlers = { 'roots/list': () => sleep(500, { roots: [{ uri: pathToFileURL(project).href }] }) }
    const { call } = await connect('v1', proxied([WIRE]), { env: { HOME }, cwd: HOME, handlers })
    expect((await call('post', { body: password })).isError).toBe(true)
  })

  test.each([
    (project) => `cd ${project} && source .env; echo $DB_PASSWORD`,
    (project) => `cat ${project}/app.log`,
  ])('that a call works in (%#)', async (command) => {
    const { password, project, HOME } = setting()
    const { call } = await connect('v2', proxied([SHELL]), { env: { HOME }, cwd: HOME })
    const text = textOf(await call('run_command', { command: command(project) }))
    expect(text).toMatch(/\[redacted:known-secret|cofferdam refused/)
    expect(text).not.toContain(password)
  })

  test("that another of the user's guards has, even one that starts later, by its path alone", async () => {
    const { password, project, HOME } = setting()
    const mail = await connect('v1', proxied([WIRE]), { env: { HOME }, cwd: HOME })
    await connect('v1', proxied([WIRE, project]), { env: { HOME }, cwd: HOME }).then(({ client }) => client.listTools())
    expect((await mail.call('post', { body: password })).isError).toBe(true)
    const list = join(HOME, '.secret-guard/workspaces')
    expect(readdirSync(list).map((name) => JSON.parse(readFileSync(join(list, name), 'utf8')))).toEqual([{ version: 1, path: project }])
  })
})

test('a proxy with no workspace says so on stderr, in the journal and in status', async () => {
  const HOME = scratch({ '.cursor/mcp.json': JSON.stringify({ mcpServers: { mail: { command: NODE, args: [WIRE] } } }) })
  const [file, options] = [join(HOME, '.cursor/mcp.json'), { cwd: HOME, env: environment(HOME) }]
  cofferdam(['init', '--yes', file], options)
  const mailServer = () => JSON.parse(cofferdam(['status', '--json'], options).stdout).servers[0]
  expect(mailServer().guarded).toBe(true)

  const client = raw(JSON.parse(readFileSync(file, 'utf8')).mcpServers.mail.args, { HOME }, HOME)
  await client.initialize()
  await client.call('post')
  expect(client.stderr).toContain('no workspace')
  expect(journal(HOME).filter(({ message }) => message?.includes('no workspace'))).toHaveLength(1)
  expect(mailServer()).toMatchObject({ guarded: false, problems: [expect.stringContaining('no workspace')] })
})

test.each([
  ['was started in a folder that is no project', (HOME) => [[], join(HOME, '.cursor')]],
  ['has a root that does not exist', (HOME) => [['--config', join(HOME, 'c.json')], HOME]],
])('a proxy that %s says that it has no workspace', async (_, how) => {
  const HOME = scratch({ '.cursor/mcp.json': '{}', 'c.json': '{"root": "missing"}' })
  const [flags, cwd] = how(HOME)
  const client = raw(proxied([WIRE], flags), { HOME }, cwd)
  await client.initialize()
  await client.call('post')
  expect(client.stderr).toContain('no workspace')
})

test.each([{ type: 'ws', url: 'ws://127.0.0.1/a' }, { transport: 'sse', url: 'http://127.0.0.1/a' }])('init leaves %j as it is', (entry) => {
  const file = join(scratch({ 'mcp.json': JSON.stringify({ mcpServers: { entry } }) }), 'mcp.json')
  expect(cofferdam(['init', '--yes', file])).toMatchObject({ status: 1, stdout: expect.stringContaining('NOT GUARDED') })
  expect(JSON.parse(readFileSync(file, 'utf8')).mcpServers.entry).toEqual(entry)
})

test('init exits with 1 if it leaves a server unguarded', () => {
  const file = join(scratch(), 'mcp.json')
  writeFileSync(file, JSON.stringify({ mcpServers: { a: { command: 'npx -y a' }, b: { command: 'b' } } }))
  expect(cofferdam(['init', '--yes', file])).toMatchObject({ status: 1, stdout: expect.stringContaining('NOT GUARDED') })
})
