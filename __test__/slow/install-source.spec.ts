// The installs that compile the crate: a fresh clone, and a git URL given to npm and to dsh.

import { cpSync, existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { install } from '../dsh/install.js'
import { dsh, read } from '../dsh/session.js'
import { random, ROOT, scratch } from '../support/index.js'
import { barePath, CACHE, expectGuarding, projectWith, succeed } from '../support/install.js'

// The three builds share their dependencies and skip the optimiser, so the checkout's own target folder is not for them.
const SETTINGS = {
  CARGO_TARGET_DIR: join(CACHE, 'target'),
  CARGO_PROFILE_RELEASE_OPT_LEVEL: '0',
  npm_config_cache: join(CACHE, 'npm'),
  npm_config_prefer_offline: 'true',
}
beforeAll(() => Object.entries(SETTINGS).forEach(([name, value]) => vi.stubEnv(name, value)))
afterAll(() => void vi.unstubAllEnvs())

/** A repository of the checkout as it is now, with its uncommitted changes and nothing that git ignores. */
async function repository() {
  const folder = scratch()
  const files = await succeed('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], ROOT)
  for (const file of files.split('\0').filter((file) => file && existsSync(join(ROOT, file)))) {
    cpSync(join(ROOT, file), join(folder, file))
  }
  const git = (...args) => succeed('git', args, folder, { GIT_CONFIG_GLOBAL: '/dev/null' })
  await git('init')
  await git('add', '.')
  await git('-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--message', 'Snapshot')
  return { folder, git, url: `git+${pathToFileURL(folder)}` }
}

describe('from source', { timeout: 1_800_000 }, () => {
  test('a fresh clone sets up with no change to its files, and packs a tarball that needs no Rust', async () => {
    const { folder, git } = await repository()
    await succeed('npm', ['run', 'setup'], folder)
    const [{ filename, files }] = JSON.parse(await succeed('npm', ['pack', '--json'], folder))
    expect(await succeed('npm', ['pack', '--silent'], folder)).toBe(`${filename}\n`)
    expect(await git('status', '--porcelain')).toBe('')
    expect(files.map(({ path }) => path)).toEqual(expect.arrayContaining(['docs/recipes.md', 'docs/demo.svg', 'SECURITY.md']))
    const binaries = files.map(({ path }) => path).filter((path) => path.endsWith('.node'))
    expect(binaries).toEqual(readdirSync(ROOT).filter((name) => name.endsWith('.node')))
    await expectGuarding(await projectWith([join(folder, filename)], barePath()))
  })

  test('npm installs from a git URL', async () => {
    await expectGuarding(await projectWith(['--allow-git=all', (await repository()).url]))
  })

  test('dsh adds the plugin from a git URL', async () => {
    install()
    const [{ url, git }, password] = [await repository(), random()]
    // pnpm 10 lets a git dependency build only if it is named with its whole commit.
    const pinned = `${url}#${(await git('rev-parse', 'HEAD')).trim()}`
    const { plugin, run } = dsh({ '.env': `PASSWORD=${password}\n`, 'app.log': `logged in with ${password}\n` })
    await plugin('add', pinned, `--allow-build=cofferdam@${pinned}`)
    const { saw, holding } = await run({ env: read('.env'), log: read('app.log') })
    expect(saw.env).toContain('rule env-file')
    expect(saw.log).toContain('logged in with [redacted:')
    expect(holding(password)).toEqual([])
  })
})
