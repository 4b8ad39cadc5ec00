// `init` and `status` for the coding agents. No agent runs here.

import { spawnSync } from 'node:child_process'
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { getNodeValue, parse } from 'jsonc-parser'
import { describe, expect, test } from 'vitest'
import { withTrust, withoutTrust } from '../dist/init/codex-trust.js'
import { withHooks, withoutHooks } from '../dist/init/hook-list.js'
import { plan } from '../dist/init/plan.js'
import { TomlDocument } from '../dist/init/toml.js'
import { openGuard } from './support/guard.js'
import { cofferdam, environment, random, scratch } from './support/index.js'

const AGENTS = ['claude', 'codex', 'gemini', 'opencode', 'cursor', 'copilot']
const HERE = { node: '/bin/node', script: '/opt/cofferdam/dist/cli/main.js' }
const HOOKS = { events: ['PreToolUse', 'PostToolUse'], handler: { type: 'command', command: 'node /c/dist/hosts/agents/hook.cjs claude' } }
const MINE = { hooks: [{ type: 'command', command: 'lint' }] }
const SERVER = '{"mcpServers": {"a": {"command": "npx", "args": ["a"]}}}'

function machine(files = {}, projectFiles = {}) {
  const [home, project] = [scratch(files), scratch(projectFiles)]
  const run = (...args: string[]) => cofferdam(args, { cwd: project, env: { ...environment(home), PATH: '' } })
  const tree = () =>
    readdirSync(home, { recursive: true, encoding: 'utf8' })
      .filter((name) => !name.startsWith('.secret-guard'))
      .sort()
      .map((name) => [name, statSync(join(home, name)).isFile() && readFileSync(join(home, name), 'utf8')])
  return { home, project, run, tree, status: () => JSON.parse(run('status', '--json').stdout) }
}

describe('the hooks', () => {
  const pretty = JSON.stringify({ model: 'a', hooks: { PreToolUse: [MINE] } }, null, '\t')
  test.each([
    '',
    '// none yet',
    '{}',
    '{\n}\n',
    '{ /* none */ }',
    '{"hooks":{}}',
    '{\n  "hooks": {\n  }\n}',
    '{"hooks": {"PreToolUse": [], "Stop": []}}',
    '{"hooks": {"PostToolUse": [\n]}}',
    '{\n    "model": "a", // mine\n}\n',
    pretty,
    `\ufeff${pretty.replaceAll('\n', '\r\n')}\r\n\r\n`,
  ])('are added once, after the user’s own, and taken out exactly: %j', (text) => {
    const added = withHooks(text, HOOKS)
    const [before, after] = [text, added].map((it) => parse(it.replace('\ufeff', '')))
    for (const event of HOOKS.events) expect(after.hooks[event]).toEqual([...(before?.hooks?.[event] ?? []), { hooks: [HOOKS.handler] }])
    if (text.includes('\r\n')) expect(added.replaceAll('\r\n', '')).not.toContain('\n')
    expect([withHooks(added, HOOKS), withoutHooks(added), withoutHooks(text)]).toEqual([added, text, text])
  })

  test('are taken out alone after the agent has rewritten the file', () => {
    const settings = JSON.parse(withHooks('{}', HOOKS))
    settings.hooks.PreToolUse[0].hooks.push(MINE.hooks[0])
    expect(JSON.parse(withoutHooks(JSON.stringify({ theme: 'dark', ...settings }, null, 2)))).toEqual({ theme: 'dark', hooks: { PreToolUse: [MINE] } })
  })

  test('follow an installation that has moved', () => {
    const moved = { ...HOOKS, handler: { ...HOOKS.handler, command: `/new/${HOOKS.handler.command}` } }
    const text = withHooks(withHooks(pretty, HOOKS), moved)
    expect([JSON.parse(text), withoutHooks(text)]).toEqual([JSON.parse(withHooks(pretty, moved)), pretty])
  })
})

describe("Codex's config.toml", () => {
  test.each([
    '[mcp_servers.a]\ncommand = "npx"\nargs = ["-y", "a"]\n',
    '\ufeff# é😀\r\n[mcp_servers."a"]\r\n  command = \'npx\' # why\r\n\r\n[other]\r\n',
    '[mcp_servers.a]\nargs = [\n  "-y", # yes\n]\ncommand = "npx"',
    '[mcp_servers.a]\nargs = []\ncommand = "npx"\n[mcp_servers.a.env]\nA = "1"\n',
    '[mcp_servers]\na = { command = "npx", env = { A = "1" } }\n',
    'mcp_servers.a.command = "npx"',
  ])('gets the proxy and the trust, and loses them exactly: %j', (text) => {
    const records = [['/h/hooks.json:pre_tool_use:0:0', 'sha256:0'], ['C:\\h\\hooks.json:post_tool_use:1:0', 'sha256:1']]
    const guarded = withTrust(plan(text, HERE, 'config.toml').text, records)
    const { mcp_servers, hooks } = getNodeValue(new TomlDocument(guarded).root)
    expect([mcp_servers.a.command, ...mcp_servers.a.args].join(' ')).toMatch(/^\/bin\/node \S+main\.js proxy --name[ =]a -- npx/)
    expect(Object.entries(hooks.state).map(([key, it]) => [key, it.trusted_hash])).toEqual(records)
    expect(withTrust(plan(guarded, HERE, 'config.toml').text, records)).toBe(guarded)
    expect(withoutTrust(plan(guarded, undefined, 'config.toml').text)).toBe(text)
  })
})

describe('init', () => {
  test('finds each agent and server, and its undo leaves the home as it was', () => {
    const { run, tree, status } = machine({
      '.claude/settings.json': JSON.stringify({ hooks: { PreToolUse: [MINE] } }),
      '.codex/config.toml': '[mcp_servers.a]\ncommand = "npx"',
      '.gemini/settings.json': SERVER,
      '.config/opencode/opencode.json': '{}',
      '.cursor/argv.json': '{}',
      '.copilot/config.json': '{}',
      '.codeium/windsurf/mcp_config.json': SERVER,
    })
    const before = tree()
    expect([run('init').status, tree(), run('status').status]).toEqual([1, before, 1])
    expect(run('init', '--yes').stdout).toMatch(/Guarded Claude Code, Codex, Gemini CLI, opencode, Cursor, Copilot\..*\nGuarded 3 servers/)
    expect(status()).toMatchObject({
      guarded: true,
      agents: AGENTS.map((name) => ({ name, guarded: true, lastCall: null, open: expect.arrayContaining([expect.any(String)]) })),
      servers: ['Codex', 'Gemini CLI', 'Windsurf'].map((client) => ({ name: 'a', client, guarded: true })),
    })
    expect([run('status').status, run('init', '--yes').stdout]).toEqual([0, expect.stringContaining('Nothing was changed')])
    expect([run('init', '--undo', '--yes').status, tree()]).toEqual([0, before])
  })

  test.each(AGENTS)('--agent %s sets up that one, found or not, and no other', (agent) => {
    const { run, tree, status } = machine({ '.codeium/windsurf/mcp_config.json': SERVER })
    const before = tree()
    expect(run('init', '--agent', agent, '--yes').status).toBe(0)
    expect(status()).toMatchObject({ guarded: false, agents: [{ name: agent, guarded: true }], servers: [{ guarded: false }] })
    expect([run('init', '--agent', agent, '--undo', '--yes').status, tree()]).toEqual([0, before])
  })

  test('names what it cannot edit, shows no secret, and claims no success', () => {
    const secret = random()
    const { run } = machine({ '.claude/settings.json': '{"hooks": []}', '.codex/config.toml': `key = ${secret}` })
    const { status, stdout, stderr } = run('init', '--yes')
    expect([status, stderr]).toEqual([1, expect.stringMatching(/"hooks" is not an object.*\n.*line 1: this is not TOML/)])
    expect(stdout + stderr).not.toMatch(new RegExp(`${secret}|Guarded`))
    expect(run('init', '--agent', 'vim')).toMatchObject({ status: 2, stderr: expect.stringContaining('claude, codex') })
  })

  test("writes a hook that stops the call when Node has gone", () => {
    const { run, home } = machine()
    run('init', '--agent', 'gemini', '--agent', 'claude', '--yes')
    for (const [file, event] of [['.gemini/settings.json', 'BeforeTool'], ['.claude/settings.json', 'PreToolUse']]) {
      const { command } = JSON.parse(readFileSync(join(home, file), 'utf8')).hooks[event][0].hooks[0]
      const ended = spawnSync('sh', ['-c', command.replace("'/", "'/gone/")], { env: environment(home), encoding: 'utf8' })
      expect([ended.status, ended.stderr]).toEqual([2, expect.stringContaining('cofferdam status')])
    }
  })
})

test.each([
  ['claude', 'project', '.claude/settings.local.json', () => '{"disableAllHooks": true}', 'sets disableAllHooks'],
  ['codex', 'project', '.codex/config.toml', () => 'features.hooks = false', 'sets features.hooks'],
  ['codex', 'home', '.codex/config.toml', (text) => `${text}enabled = false\n`, 'trust in the hooks'],
  ['codex', 'home', '.codex/hooks.json', (text) => text.replace('"PreToolUse": [', '"PreToolUse": [{"hooks": []},'), 'trust in the hooks'],
  ['gemini', 'home', '.gemini/settings.json', (text) => text.replaceAll('/dist/', '/gone/dist/'), 'its hooks must be set up'],
  ['gemini', 'home', '.secret-guard/config.json', () => '{"rulez": []}', 'no guard can start'],
])('status sees that %s is off, by the %s’s %s', (agent, place, name, change, cause) => {
  const it = machine({ '.secret-guard/config.json': '{}' }, { '.claude/settings.local.json': '{}', '.codex/config.toml': '' })
  it.run('init', '--agent', agent, '--yes')
  expect(it.run('status').status).toBe(0)
  writeFileSync(join(it[place], name), change(readFileSync(join(it[place], name), 'utf8')))
  expect(it.run('status')).toMatchObject({ status: 1, stdout: expect.stringContaining(cause) })
})

test('no file that init has written can be emptied, removed or unwrapped through a file server', async () => {
  const { run, home, tree } = machine({ '.claude.json': SERVER, '.codeium/windsurf/mcp_config.json': SERVER, '.codex/config.toml': '' })
  run('init', '--yes', ...AGENTS.flatMap((agent) => ['--agent', agent]))
  run('init', '--yes')
  const guard = openGuard({ root: home })
  const files = tree().filter(([, text]) => text).map(([name]) => join(home, name))
  expect(files).toHaveLength(12)
  for (const path of files) {
    const calls = [
      { server: 'files', tool: 'write_file', args: { path, content: path.endsWith('.toml') ? '' : SERVER } },
      { server: 'files', tool: 'move_file', args: { source: path, destination: join(home, 'away') } },
      { tool: 'bash', args: { command: `rm -r ${join(path, '..', path.endsWith('.claude.json') ? '.claude.json' : '')}` } },
    ]
    for (const call of calls) expect(await guard.beforeCall(call), `${call.tool} ${path}`).toMatchObject({ action: 'deny' })
    expect(await guard.beforeCall({ tool: 'read', args: { file_path: path } })).toEqual({ action: 'allow' })
  }
})
