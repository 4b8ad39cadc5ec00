// The built package, installed outside the checkout by someone who has no Rust.

import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { install } from '../dsh/install.js'
import { dsh, TIMEOUT } from '../dsh/session.js'
import { environment, ROOT, scratch } from '../support/index.js'
import { barePath, execute, expectGuarding, projectWith, succeed } from '../support/install.js'
import { NODE } from '../support/mcp.js'

const json = (...path: string[]) => JSON.parse(readFileSync(join(...path), 'utf8'))
const MANIFEST = json(ROOT, 'package.json')
const BINARY = readdirSync(ROOT).find((name) => name.endsWith('.node'))
const PLATFORM = BINARY.split('.')[1]

async function pack(folder: string) {
  const [{ filename }] = JSON.parse(await succeed('npm', ['pack', '--json'], folder))
  return join(folder, filename)
}

/** Packs a copy with no scripts, since `prepare` would build again what other tests are using. */
function tarball({ binaries = [BINARY], manifest = {} } = {}) {
  const copy = scratch({ 'package.json': JSON.stringify({ ...MANIFEST, scripts: {}, ...manifest }) })
  for (const name of [...MANIFEST.files.filter((name) => !name.includes('*')), ...binaries]) {
    cpSync(join(ROOT, name), join(copy, name), { recursive: true })
  }
  return pack(copy)
}

const installed = async (options?) => projectWith([await tarball(options)], barePath())
const node = (project: string, ...args: string[]) => execute(NODE, args, project, environment())

describe('the tarball', { timeout: TIMEOUT }, () => {
  test('guards a server with no Rust on PATH', async () => {
    const project = await installed()
    await expectGuarding(project)
    expect(await node(project, join(ROOT, 'npm/exercise.cjs'), `node_modules/cofferdam/${BINARY}`)).toMatchObject({ status: 0 })
  })

  test('exports the values that its typings declare, to import and to require', async () => {
    const project = await installed()
    const typings = readFileSync(join(project, 'node_modules/cofferdam/index.d.ts'), 'utf8')
    const declared = [...typings.matchAll(/^export declare \w+ (\w+)/gm)].map(([, name]) => name).sort()
    const script = `const names = (module) => Object.keys(module).filter((name) => module[name] instanceof Function).sort()
      import('cofferdam').then((imported) => console.log(JSON.stringify([imported, require('cofferdam')].map(names))))`
    expect(declared).toContain('Guard')
    expect(JSON.parse((await node(project, '-e', script)).stdout)).toEqual([declared, declared])
  })

  test.runIf(process.features.require_module)('lets CommonJS require the hosts', async () => {
    const script = `[require('cofferdam/mcp').guardTransport.name, require('cofferdam/dsh').name].join()`
    expect(await node(await installed(), '-p', script)).toMatchObject({ stdout: 'guardTransport,secret-guard\n' })
  })

  test('loads no other package for a user of the library', async () => {
    const project = await installed()
    const script = `const guard = new (require('cofferdam').Guard)({ store: { type: 'sqlite' } })
      guard.beforeCall({ tool: 'read', args: { file_path: '.env' } }).then(({ action }) => console.log(action))`
    for (const name of readdirSync(join(project, 'node_modules')).filter((name) => name !== 'cofferdam')) {
      rmSync(join(project, 'node_modules', name), { recursive: true })
    }
    expect(await node(project, '-e', script)).toEqual({ status: 0, stdout: 'deny\n', stderr: '' })
  })

  test('has typings that compile in a strict project, as ESM and as CommonJS', async () => {
    const project = await installed()
    const source = `
      import { Guard, type GuardOptions, scrub, type Verdict } from 'cofferdam'
      import { apply } from 'cofferdam/dsh'
      import { guardTransport, type McpTransport } from 'cofferdam/mcp'
      const options: GuardOptions = { onLeak: 'halt', store: { type: 'sqlite' } }
      const guard = new Guard(options)
      export const verdict: Promise<Verdict> = guard.beforeCall({ tool: 'read', args: {} })
      export const guarded = (transport: McpTransport): McpTransport => guardTransport(transport, { guard })
      export const config: Parameters<typeof apply>[1] = options
      // @ts-expect-error
      scrub(1)
      // @ts-expect-error
      guardTransport({} as McpTransport, { onLeak: 'stop' })
      // @ts-expect-error
      export const mistaken: Parameters<typeof apply>[1] = { rulez: [] }`
    for (const file of ['user.mts', 'user.cts']) writeFileSync(join(project, file), source)
    mkdirSync(join(project, 'node_modules/@types'))
    symlinkSync(join(ROOT, 'node_modules/@types/node'), join(project, 'node_modules/@types/node'))
    const flags = '--noEmit --strict --exactOptionalPropertyTypes --skipLibCheck false --module nodenext --types node'
    await succeed(join(ROOT, 'node_modules/.bin/tsc'), [...flags.split(' '), 'user.mts', 'user.cts'], project)
  })
})

describe('a release', { timeout: TIMEOUT }, () => {
  test('has one current platform package for each target, and no dependency on them before it is published', async () => {
    const fresh = scratch({ 'package.json': JSON.stringify(MANIFEST) })
    await succeed(join(ROOT, 'node_modules/.bin/napi'), ['create-npm-dirs'], fresh)
    const platforms = readdirSync(join(fresh, 'npm'))
    expect(platforms).toHaveLength(7)
    for (const platform of platforms) {
      expect(json(ROOT, 'npm', platform, 'package.json')).toEqual(json(fresh, 'npm', platform, 'package.json'))
    }
    expect(MANIFEST.optionalDependencies).toBeUndefined()
  })

  test('finds its binary in the platform package, and says so when that was left out', async () => {
    const folder = scratch()
    cpSync(join(ROOT, 'npm', PLATFORM, 'package.json'), join(folder, 'package.json'))
    cpSync(join(ROOT, BINARY), join(folder, BINARY))
    const optionalDependencies = { [`@cofferdam/binding-${PLATFORM}`]: `file:${await pack(folder)}` }
    const main = await tarball({ binaries: [], manifest: { optionalDependencies } })
    await expectGuarding(await projectWith([main], barePath()))
    const { stderr } = await node(await projectWith([main, '--omit=optional']), '-e', `require('cofferdam')`)
    expect(stderr).toContain('without --omit=optional')
  })
})

describe('without a binary', { timeout: TIMEOUT }, () => {
  const MESSAGE = /cofferdam has no working binary for \w+-\w+\. To build it .* "npm run setup && npm pack" .*tarball\./
  beforeAll(install, 900_000)

  test('the library throws the remedy, and the command prints it alone', async () => {
    const project = await installed({ binaries: [] })
    const print = 'console.log(error.code, error.message)'
    for (const script of [`try { require('cofferdam') } catch (error) { ${print} }`, `import('cofferdam').catch((error) => ${print})`]) {
      expect((await node(project, '-e', script)).stdout).toMatch(new RegExp(`^ERR_COFFERDAM_BINARY ${MESSAGE.source}`))
    }
    for (const [command, ...args] of [['cofferdam', 'check', '.env'], ['cofferdam', 'proxy', '--', NODE]]) {
      const stderr = expect.stringMatching(new RegExp(`^.*has no working binary .*npm run setup && npm pack.*\n$`))
      expect(await node(project, `node_modules/.bin/${command}`, ...args)).toEqual({ status: 1, stdout: '', stderr })
    }
  })

  test('one that does not load is named, with the reason', async () => {
    const project = await installed({ binaries: [] })
    writeFileSync(join(project, 'node_modules/cofferdam', BINARY), 'not a library')
    const { stderr } = await node(project, 'node_modules/.bin/cofferdam', 'check', '.env')
    expect(stderr).toMatch(new RegExp(`^cofferdam has no working binary for \\S+ \\(.*${BINARY}.*\\)\\. To build it .*\n$`))
  })

  test('dsh does not start unguarded, and shows the remedy', async () => {
    const { plugin, start } = dsh()
    await plugin('add', await tarball({ binaries: [] }))
    const { status, stderr, requests } = await start({})
    expect(stderr).toMatch(MESSAGE)
    expect(stderr).not.toContain('npm has a bug')
    expect([status, requests]).toEqual([1, []])
  })
})
