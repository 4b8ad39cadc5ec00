import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Guard } from 'cofferdam'
import { describe, expect, it } from 'vitest'
import { cofferdam, environment, ROOT, scratch } from './support/index.js'

const PAGES = [
  'README.md',
  'SECURITY.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`),
].filter((name) => name.endsWith('.md'))
const read = (page) => readFileSync(join(ROOT, page), 'utf8')
const blocks = (kind) =>
  PAGES.flatMap((page) =>
    [...read(page).matchAll(new RegExp(`^\`\`\`${kind}\\n([^]*?)^\`\`\``, 'gm'))].map(([, code]) => [page, code]),
  )

describe('the examples', () => {
  it.each(blocks('[jt]s'))('run: %s (%#)', (_, code) => {
    const cwd = scratch({ 'example.mts': code })
    mkdirSync(join(cwd, 'node_modules'))
    symlinkSync(ROOT, join(cwd, 'node_modules/cofferdam'), 'junction')
    const args = [join(ROOT, 'node_modules/tsx/dist/cli.mjs'), 'example.mts']
    expect(spawnSync(process.execPath, args, { cwd, env: environment(), encoding: 'utf8' })).toMatchObject({
      status: 0,
      stderr: '',
    })
  })

  it.each(blocks('json options'))('are valid options: %s (%#)', (_, code) => {
    expect(() => new Guard({ ...JSON.parse(code), root: scratch() })).not.toThrow()
  })

  it('use only commands and flags that the help lists', () => {
    const help = cofferdam(['--help']).stdout
    const used = PAGES.flatMap((page) => [
      ...read(page).matchAll(/(?:^|`|\$ )cofferdam ((?:proxy|status|serve|scrub|check|init|report|env|allow)\b[^`\n#]*)/gm),
    ])
    const words = used.flatMap(([, line]) => line.split(' -- ')[0].match(/^\w+|--[a-z-]+/g))
    expect(words.length).toBeGreaterThan(10)
    expect(words.filter((word) => !help.includes(word))).toEqual([])
  })

  it('include a demo that refuses, masks, and uses a secret unseen', () => {
    const { stdout } = spawnSync(process.execPath, ['--import', 'tsx', 'examples/demo.ts'], {
      cwd: ROOT,
      encoding: 'utf8',
    })
    expect(stdout.match(/(?<=^\S.*: )\w+$/gm)).toEqual([
      'refused',
      'masked',
      'allowed',
      'untouched',
      'untouched',
      'refused',
    ])
    expect(stdout).toMatch(/redacted:known-secret:20[^]*Allow it\? yes[^]*7 orders/)
  })
})

it.each(PAGES)('%s links only to what exists', (page) => {
  const anchors = (file) =>
    [...read(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page
    return !existsSync(join(ROOT, target)) || (anchor && !anchors(target).includes(anchor))
  })
  expect(broken.map(([link]) => link)).toEqual([])
})
