import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { cached, run } from '../../bench/setup/cache.js'
import { CLI, environment, ROOT, scratch } from '../support/index.js'
import { CONFORMANCE, listening, NEW, proxied } from '../support/mcp.js'

const SCRIPT = 'node_modules/@modelcontextprotocol/conformance/dist/index.js'
let [node, newSuite] = [process.execPath, '']

// The suites need Node 22. The proxy still runs on the Node that runs the tests. Only the later suite knows 2026-07-28.
beforeAll(() => {
  const installed = (name, pin) =>
    cached(name, [pin], (cwd) => void run('npm', ['install', '--prefix', cwd, '--no-audit', '--no-fund', pin], { cwd }))
  if (parseInt(process.versions.node) < 22) node = join(installed('node', 'node@24.16.0'), 'node_modules/node/bin/node')
  newSuite = join(installed('conformance', '@modelcontextprotocol/conformance@0.2.0-alpha.12'), SCRIPT)
}, 600_000)

function outputOf(suite: string, ...args: string[]) {
  const options = { cwd: scratch(), env: { ...environment(), PROXY_NODE: process.execPath }, timeout: 280_000, maxBuffer: 1 << 26 }
  return new Promise<{ failed: boolean; text: string }>((resolve) => {
    execFile(node, [suite, ...args], options, (error, out, err) => resolve({ failed: error !== null, text: out + err }))
  })
}

async function passedAt(url: string, suite: string, ...flags: string[]) {
  const { text } = await outputOf(suite, 'server', '--url', url, ...flags)
  return [...text.matchAll(/^\S+ ([\w-]+): [1-9]\d* passed, 0 failed/gm)].map(([, scenario]) => scenario)
}

const gatewayTo = (url: string, ...flags: string[]) => listening([CLI, 'proxy', '--http', '0', ...flags, '--url', url])

test.each([
  ['directly', () => listening([CONFORMANCE, 'http'])],
  ['through the gateway', () => listening(proxied([CONFORMANCE], ['--http', '0']))],
  ['through --url', async () => gatewayTo((await listening([CONFORMANCE, 'http'])).url)],
])('the server passes all 30 scenarios %s', { timeout: 300_000 }, async (_, start) => {
  expect(await passedAt((await start()).url, join(ROOT, SCRIPT))).toHaveLength(30)
})

test('a server of the new era passes through --url all that it passes directly', { timeout: 300_000 }, async () => {
  const { url } = await listening([NEW, 'http'], { IS_OPEN: '1' })
  const direct = await passedAt(url, newSuite, '--requirements', '2026-07-28')
  expect(direct.length).toBeGreaterThan(5)
  expect(await passedAt((await gatewayTo(url)).url, newSuite, '--requirements', '2026-07-28')).toEqual(expect.arrayContaining(direct))
})

const OLD_SIGN_INS = `metadata-default metadata-var1 metadata-var2 metadata-var3 basic-cimd scope-from-www-authenticate
  scope-from-scopes-supported scope-omitted-when-undefined scope-step-up scope-retry-limit token-endpoint-auth-basic
  token-endpoint-auth-post token-endpoint-auth-none pre-registration 2025-03-26-oauth-metadata-backcompat
  2025-03-26-oauth-endpoint-fallback`
const NEW_SIGN_INS = `resource-mismatch offline-access-scope offline-access-not-supported authorization-server-migration
  iss-supported iss-not-advertised iss-supported-missing iss-wrong-issuer iss-unexpected iss-normalized metadata-issuer-mismatch`

test.each(`${OLD_SIGN_INS} ${NEW_SIGN_INS}`.split(/\s+/))('proxy --url signs in as auth/%s demands', async (name) => {
  const command = `${node} ${join(ROOT, '__test__/fixtures/auth-client.mjs')}`
  const { failed, text } = await outputOf(newSuite, 'client', '--command', command, '--scenario', `auth/${name}`)
  expect(failed, text.slice(-3000)).toBe(false)
})
