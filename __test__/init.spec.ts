import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import {
  chmodSync,
  lstatSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { parse } from 'jsonc-parser'
import { parse as parseJsonc } from 'jsonc-parser'
import { describe, expect, onTestFinished, test } from 'vitest'
import { userPlaces } from '../dist/init/places.js'
import { plan } from '../dist/init/plan.js'
import { CLI, cofferdam, environment, githubToken, journal, random, scratch } from './support/index.js'
import { NODE, real, textOf, until } from './support/mcp.js'

const HERE = { node: '/bin/node', script: '/opt/cofferdam/dist/cli/main.js' }
const ONE = '{"mcpServers": {"a": {"command": "npx", "args": ["-y", "a"]}}}'
const read = (file: string) => readFileSync(file, 'utf8')
const entry = (body: string) => `{"mcpServers": {"a": ${body}}}`

function setUp(content: string | Buffer = ONE) {
  const home = scratch({ 'mcp.json': content })
  const file = join(home, 'mcp.json')
  return { home, file, init: (...flags: string[]) => cofferdam(['init', file, ...flags], { env: environment(home) }) }
}

describe('the edit', () => {
  const commented =
    '// mine\n{\n\t"servers": {\n\t\t"a": {\n\t\t\t"command": "npx", // why\n\t\t\t"args": [\n\t\t\t\t"-y", /* yes */\n\t\t\t\t"a",\n\t\t\t],\n\t\t},\n\t},\n}\n'

  test('keeps to the layout around it', () => {
    const added = `"${HERE.script}", "proxy", "--name", "a", "--", "npx",`
    expect(plan(commented, HERE).text).toBe(
      commented.replace('"npx"', '"/bin/node"').replace('"-y"', `${added}\n\t\t\t\t"-y"`),
    )
  })

  test.each(
    Object.entries({
      'one line': ONE,
      'comments and trailing commas': commented,
      'a byte order mark and CRLF': `\ufeff${commented.replaceAll('\n', '\r\n')}`,
      'no args': entry('{\r\n  "command": "npx" // last\r\n}'),
      'no args, and more after': entry('{"command":"npx","env":{}}'),
      'empty args': entry('{"command": "npx", "args": []}'),
      'only a comment in args': entry('{"command": "npx", "args": [ // none\n]}'),
      'args first, with dashes and a number': entry('{"args": [ "--", "--name=x", 1.50 ], "command": "npx"}'),
      'an escape': entry('{"command": "\\u006epx"}'),
      'a key given twice': entry('{"command": "old", "command": "npx"}'),
      "VS Code's settings": '{"editor.tabSize": 2, "mcp": {"servers": {"a": {"command": "npx"}}}}',
      "Claude Code's projects": `{"n": 9007199254740993, "projects": {"/p": ${ONE}, "/q": null}}`,
    }),
  )('is made once and undone exactly: %s', (_, text) => {
    const guarded = plan(text, HERE).text
    const data = parse(guarded.replace('\ufeff', ''))
    const holder = data.mcp ?? data.projects?.['/p'] ?? data
    const { command, args } = (holder.servers ?? holder.mcpServers).a
    expect([command, ...args].join(' ')).toMatch(/^\/bin\/node \S+main\.js proxy --name[ =]a -- npx/)
    expect(guarded.replaceAll('\r\n', '').includes('\n')).toBe(text.replaceAll('\r\n', '').includes('\n'))
    expect(plan(guarded, HERE).text).toBe(guarded)
    expect(plan(guarded, undefined).text).toBe(text)
    expect(plan(text, undefined).text).toBe(text)
  })

  test('is undone alone, after the user and the client have changed the file', () => {
    const data = JSON.parse(
      plan(
        '{"mcpServers": {"a": {"command": "npx", "args": ["a"]}, "b": {"command": "b"}, "c": {"command": "c"}}}',
        HERE,
      ).text,
    )
    const { a, b, c } = data.mcpServers
    a.args.splice(2, 0, '--inspect')
    b.args.push('--verbose')
    const byHand = { command: 'npx', args: ['cofferdam', 'proxy', '--name', 'd', '--', 'd'] }
    const mcpServers = { renamed: { ...a, env: { A: '1' } }, b, c: { args: c.args, command: c.command }, byHand }
    const edited = JSON.stringify({ mcpServers, theme: 'dark' }, null, 2).replaceAll('"proxy",', '"proxy", // keep me')
    const undone = plan(edited, undefined).text
    expect(parse(undone)).toEqual({
      mcpServers: {
        renamed: { command: 'npx', args: ['a'], env: { A: '1' } },
        b: { command: 'b', args: ['--verbose'] },
        c: { command: 'c' },
        byHand,
      },
      theme: 'dark',
    })
    expect(undone.match(/\/\/ keep me/g)).toHaveLength(4)
  })

  test('follows an installation that has moved', () => {
    const moved = { node: 'C:\\Program Files\\nodejs\\node.exe', script: 'C:\\cofferdam\\dist\\cli\\main.js' }
    expect(plan(plan(ONE, HERE).text, moved).text).toBe(plan(ONE, moved).text)
    expect(plan(plan(ONE, moved).text, undefined).text).toBe(ONE)
  })

  test.each([
    ['{"type": "sse", "url": "https://example.com/mcp"}', 'NOT GUARDED: it is remote, on the older'],
    ['{"url": "https://example.com/mcp", "oauth": {"clientId": "a"}}', 'its "oauth" is for the client'],
    ['{"command": "node", "args": ["a.js"], "dev": {"debug": {"type": "node"}}}', 'debug'],
    ['{"command": "npx -y a"}', 'a whole command line'],
    [JSON.stringify({ command: `${NODE} server.js` }), 'a whole command line'],
    ['{"command": "npx", "args": "-y a"}', 'not a list'],
    ['{"command": "npx", "sandboxEnabled": true}', 'sandbox'],
    ['{"command": ""}', 'no "command"'],
    ['{"command": "cofferdam", "args": ["proxy", "--config", "c.json"]}', 'already guarded'],
    ['{"command": "cmd", "args": ["/c", "npx", "cofferdam@0.1.0", "proxy", "--", "a"]}', 'already guarded'],
  ])('is not made to %s', (body, note) => {
    expect(plan(entry(body), HERE)).toMatchObject({
      text: entry(body),
      servers: [{ note: expect.stringContaining(note) }],
    })
  })

  test.each([
    '{"type": "http", "url": "https://example.com/mcp"}',
    '{"serverUrl": "https://example.com/mcp", /* mine */ "headers": {"Authorization": "Bearer ${KEY}"}}',
    '{\n  "httpUrl": "https://example.com/mcp",\n  "timeout": 5\n}',
  ])('puts the proxy before the remote server %s, keeps its keys off the command line, and is undone', (body) => {
    const { text } = plan(entry(body), HERE)
    const { args } = parseJsonc(text).mcpServers.a
    expect(args.slice(-2)).toEqual(['--url', 'https://example.com/mcp'])
    expect(args.join()).not.toContain('KEY')
    expect([plan(text, HERE).text, plan(text, undefined).text]).toEqual([text, entry(body)])
  })

  test.each(['C:\\Program Files\\a\\a.exe', '${userHome}/My Tools/a', '/opt/cofferdam/bin/a'])(
    'is made to %s',
    (command) => {
      expect(parse(plan(entry(JSON.stringify({ command })), HERE).text).mcpServers.a.args.at(-1)).toBe(command)
    },
  )
})

describe('the places', () => {
  test.each([
    [
      'darwin',
      {},
      [
        'Library/Application Support/Claude/claude_desktop_config.json',
        'Library/Application Support/Code/User/mcp.json',
      ],
    ],
    [
      'linux',
      { XDG_CONFIG_HOME: 'x', CLAUDE_CONFIG_DIR: 'c' },
      ['x/Claude/claude_desktop_config.json', 'x/Code/User/profiles/-1a/mcp.json', 'c/.claude.json'],
    ],
    [
      'win32',
      { APPDATA: 'R', LOCALAPPDATA: 'L' },
      [
        'R/Claude/claude_desktop_config.json',
        'L/Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json',
        'R/Code - Insiders/User/mcp.json',
      ],
    ],
  ])('of %s', (platform, folders, names) => {
    const home = scratch(Object.fromEntries(names.map((name) => [name, ''])))
    const env = Object.fromEntries(Object.entries(folders).map(([name, folder]) => [name, join(home, `${folder}`)]))
    expect(userPlaces(platform, env, home).map(({ file }) => file)).toEqual(
      expect.arrayContaining(names.map((name) => join(home, name))),
    )
  })

  test("are the user's and the project's, each once", () => {
    const names = ['.claude.json', '.cursor/mcp.json', '.mcp.json', '.vscode/mcp.json']
    const home = scratch(Object.fromEntries(names.map((name) => [name, ONE])))
    const { status, stdout } = cofferdam(['init', '--yes'], { cwd: home, env: environment(home) })
    expect([status, stdout]).toEqual([0, expect.stringContaining('Guarded 4 servers')])
    for (const name of names) expect(read(join(home, name))).toContain('"proxy"')
  })

  test('may be a project, whose team is warned about; none is a failure', () => {
    expect(cofferdam(['init', '--yes', scratch({ '.vscode/mcp.json': ONE })]).stdout).toContain('do not commit')
    expect(cofferdam(['init'], { cwd: scratch() })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('cofferdam init FILE'),
    })
  })
})

describe('init', () => {
  test('writes an entry that starts a guarded server with no PATH', async () => {
    const [token, given] = [githubToken(), random()]
    const root = scratch({ '.env': 'A=1\n', 'app.log': `${token} ${given}` })
    const { home, file, init } = setUp(
      JSON.stringify({
        mcpServers: { '-my files': { command: NODE, args: [real('filesystem'), root], env: { API_KEY: given } } },
      }),
    )
    expect(init('--yes').status).toBe(0)
    const { command, args, env } = JSON.parse(read(file)).mcpServers['-my files']
    const client = new Client({ name: 'test', version: '1' })
    onTestFinished(() => client.close())
    await client.connect(
      new StdioClientTransport({
        command,
        args,
        env: { ...environment(home), PATH: '', ...env },
        cwd: '/',
        stderr: 'ignore',
      }),
    )
    const open = (name: string) => client.callTool({ name: 'read_text_file', arguments: { path: join(root, name) } })
    expect(await open('.env')).toMatchObject({ isError: true })
    expect(textOf(await open('app.log'))).toMatch(/^\[redacted:\S+\] \[redacted:\S+\]$/)
    expect(journal(home)[0]).toMatchObject({ type: 'block', server: 'my files', rule: 'env-file' })
  })

  test('without a terminal shows the change, with no secret, and makes none', () => {
    const [token, shapeless] = [githubToken(), random()]
    const remote = { url: `https://example.com/${shapeless}`, headers: { key: shapeless } }
    const text = JSON.stringify({
      mcpServers: { 'a\x1b[2J': { command: `/bin/${token}`, args: [shapeless], env: { A: shapeless } }, remote },
    })
    const { home, file, init } = setUp(text)
    const { status, stdout, stderr } = init()
    expect([status, read(file), readdirSync(home)]).toEqual([1, text, ['mcp.json']])
    expect(stderr).toContain('--yes')
    expect(stdout).toMatch(/\+ "args": \[.*"proxy".*\n.*remote: guard/)
    const all = stdout + init('--yes').stdout + init('--undo', '--yes').stdout
    for (const hidden of [token, shapeless, '\x1b']) expect(all).not.toContain(hidden)
  })

  test('keeps the mode and a link, and a private backup of each state that git ignores', () => {
    const { home, file } = setUp(`\ufeff${ONE}\r\n`)
    const [link, backups] = [join(home, 'link.json'), join(home, '.secret-guard/backups')]
    chmodSync(file, 0o640)
    symlinkSync(file, link)
    const init = (...flags: string[]) => cofferdam(['init', link, file, '--yes', ...flags], { env: environment(home) })
    init()
    const guarded = read(file)
    expect(realpathSync(parse(guarded.slice(1)).mcpServers.a.command)).toBe(NODE)
    expect(init()).toMatchObject({ status: 0, stdout: expect.stringContaining('already guarded') })
    init('--undo')
    expect([read(file), statSync(file).mode & 0o777, lstatSync(link).isSymbolicLink()]).toEqual([
      `\ufeff${ONE}\r\n`,
      0o640,
      true,
    ])
    const kept = readdirSync(backups).map((name) => join(backups, name))
    expect(kept.map(read).sort()).toEqual([guarded, read(file)].sort())
    expect(kept.map((backup) => statSync(backup).mode & 0o777)).toEqual([0o600, 0o600])
    spawnSync('git', ['init'], { cwd: home, env: environment(home) })
    expect(
      `${spawnSync('git', ['status', '--porcelain', '-uall'], { cwd: home, env: environment(home) }).stdout}`,
    ).toBe('?? link.json\n?? mcp.json\n')
  })

  test('changes nothing if it cannot make the backup', () => {
    const { home, file, init } = setUp()
    writeFileSync(join(home, '.secret-guard'), '')
    expect([init('--yes').status, read(file)]).toEqual([1, ONE])
  })

  test.each([
    [
      '{\r\n  "mcpServers": {\r\n    "a": {"command": "npx" "args": []}}}',
      'line 3, column 28: this is not JSON (comma expected)',
    ],
    [Buffer.from(`\ufeff${ONE}`, 'utf16le'), 'this is not UTF-8'],
    ['['.repeat(200_000), 'it is nested too deeply'],
  ])('reports a file that does not parse, and goes on to the next: %#', (content, cause) => {
    const [{ file, init }, other] = [setUp(content), setUp().file]
    expect(init(other, '--yes')).toMatchObject({ status: 1, stderr: expect.stringContaining(`${file}: ${cause}`) })
    expect(readFileSync(file).equals(Buffer.from(content))).toBe(true)
    expect(read(other)).toContain('"proxy"')
  })

  test.each(['', '// none yet\n', '[]', '{"mcpServers": null}'])('has nothing to do in %j', (text) => {
    expect(setUp(text).init()).toMatchObject({ status: 0, stdout: expect.stringContaining('no servers') })
  })

  // util-linux's `script` lends it a terminal.
  test.runIf(process.platform === 'linux').each([
    ['y\n', ONE, 0],
    ['\n', ONE, 1],
    ['\x04', ONE, 1],
    ['yes\n', ONE.replace('{', '{"saved": "meanwhile", '), 0],
    ['y\n', ONE.replace('npx', 'uvx'), 1],
  ])('in a terminal, answered %j when the file has become %s', async (answer, meanwhile, code) => {
    const { home, file } = setUp()
    const child = spawn('script', ['-qec', '"$NODE" "$CLI" init "$FILE"', '/dev/null'], {
      env: { ...environment(home), NODE, CLI, FILE: file },
    })
    onTestFinished(() => void child.kill())
    let shown = ''
    child.stdout.on('data', (text) => (shown += text))
    await until(() => shown.includes('[y/N]'))
    writeFileSync(file, meanwhile)
    child.stdin.write(answer)
    expect(await once(child, 'exit')).toEqual([code, null])
    expect([read(file).includes('"proxy"'), plan(read(file), undefined).text]).toEqual([code === 0, meanwhile])
  })
})
