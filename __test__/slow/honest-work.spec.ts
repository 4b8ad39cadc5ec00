// One task from start to end, through the proxy and real servers, in which the client sees no secret.

import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { CHROMIUM, NEEDS_CHROMIUM, QUIET_FLAGS } from '../support/chromium.js'
import { environment, journal, random, ROOT, scratch } from '../support/index.js'
import { configured, connect, NODE, real, textOf } from '../support/mcp.js'
import { blocksOf } from '../support/recipes.js'

const FORM = '<form method=post><input name=password type=password aria-label=Password><button>Log in</button></form>'

/** A site with a login form, and an API that takes the token which the login gives. */
async function site(password: string, token: string) {
  const server = createServer(async (request, response) => {
    const isKnown = new URLSearchParams(await text(request)).get('password') === password
    response.setHeader('content-type', 'text/html')
    if (request.url === '/orders') response.end(request.headers.authorization === `Bearer ${token}` ? '7 orders' : 'who?')
    else response.end(isKnown ? `<h1>Welcome</h1><p>access_token: ${token}</p>` : FORM)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}

test('an agent logs in, calls an API, fixes a port and rotates a key', { timeout: 120_000 }, async ({ skip }) => {
  skip(!CHROMIUM, NEEDS_CHROMIUM)
  const [password, token, key] = [`${random(14)}!&`, random(40), random(32)]
  const url = await site(password, token)
  const root = scratch({
    'login.test.js': `const user = { name: 'test', password: '${password}' }\n`,
    '.env': `# The server\nPORT=3000\nSESSION_KEY=${key}\n`,
  })
  const launchOptions = { executablePath: CHROMIUM, args: QUIET_FLAGS, headless: true, chromiumSandbox: false }
  const browser = scratch({ 'config.json': JSON.stringify({ browser: { browserName: 'chromium', isolated: true, launchOptions } }) })
  const installed = {
    files: { command: NODE, args: [real('filesystem'), root] },
    playwright: { command: NODE, args: [join(ROOT, 'node_modules/playwright-core/cli.js'), 'mcp', '--config', 'config.json'], cwd: browser },
    shell: { command: NODE, args: [join(ROOT, '__test__/fixtures/shell-server.mjs')], cwd: root },
  }
  // The recipe's servers, from the copies that the tests have, and a shell.
  const [recipe] = blocksOf('recipes.md', 'Log in with a browser', 'json')
  const mcpServers = Object.fromEntries([...Object.keys(JSON.parse(recipe).mcpServers), 'shell'].map((name) => [name, installed[name]]))
  const [home, questions, received] = [scratch(), [], []]
  const agree = ({ message }) => (questions.push(message), { action: 'accept', content: { allow: 'session' } })
  const client = await connect('v1', configured({ root, mcpServers }, ['--inspect']), {
    env: environment(home),
    handlers: { 'elicitation/create': agree },
  })
  const { onmessage } = client.transport
  client.transport.onmessage = (message, extra) => (received.push(message), onmessage(message, extra))
  const call = async (name, args = {}) => {
    const result = await client.call(name, args)
    expect(result.isError, textOf(result)).toBeFalsy()
    return textOf(result)
  }
  const placeholderIn = (shown) => /\[redacted:[^\]]+]/.exec(shown)[0]

  const hidden = placeholderIn(await call('files__read_text_file', { path: join(root, 'login.test.js') }))
  await call('playwright__browser_navigate', { url })
  const [, target] = /textbox "Password".*ref=(\w+)/.exec(await call('playwright__browser_snapshot'))
  await call('playwright__browser_type', { element: 'the password', target, text: hidden, submit: true })
  const welcome = await call('playwright__browser_snapshot')
  expect(welcome).toContain('Welcome')

  const command = `curl -s -H "Authorization: Bearer ${placeholderIn(welcome)}" ${url}/orders`
  expect(await call('shell__run_command', { command })).toBe('7 orders')

  expect(await call('sg_view', { file: '.env' })).toContain('"3000"')
  await call('sg_set', { file: '.env', key: 'PORT', value: '3001' })
  await call('sg_set', { file: '.env', key: 'SESSION_KEY', generate: true })
  const [, fresh] = new RegExp(`^# The server\nPORT=3001\n# SESSION_KEY=${key}\nSESSION_KEY=(\\w{64})\n$`).exec(
    readFileSync(join(root, '.env'), 'utf8'),
  )
  expect(await call('shell__run_command', { command: '. ./.env; echo "$PORT $SESSION_KEY"' })).toMatch(/^3001 \[redacted:/)

  expect(questions).toEqual([
    expect.stringMatching(/password in \S+login\.test\.js.*the page http:\/\/127\.0\.0\.1/),
    expect.stringMatching(/change .*\.env.*PORT=3001/),
  ])
  expect(received.length).toBeGreaterThan(10)
  for (const secret of [password.slice(0, 14), token, key, fresh])
    expect(JSON.stringify([received, journal(home)])).not.toContain(secret)
})
