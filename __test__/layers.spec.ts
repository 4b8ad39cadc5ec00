// Holds the source to the layout that docs/architecture.md describes.

import { readdirSync, readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { describe, expect, test } from 'vitest'
import { ROOT } from './support/index.js'

const LOWER = 'clients scrub canary shell policy tools ledger settings git assess'
/** The folders that each may use, besides those that these may use in turn. */
const MAY_USE = {
  text: '',
  json: 'text',
  decode: 'text',
  scrub: 'decode json',
  canary: 'decode json',
  shell: 'text',
  policy: 'text',
  clients: 'text',
  tools: 'json shell',
  git: 'scrub shell',
  mentions: 'json',
  assess: 'decode json policy',
  ledger: 'decode canary mentions',
  settings: 'policy tools scrub',
  store: 'ledger',
  checks: LOWER,
  guard: 'checks store',
  mcp: 'guard',
  exfil: 'guard',
  inspect: 'guard',
  report: 'guard',
  bindings: 'mcp exfil inspect report',
}
const allowed = (folder) => MAY_USE[folder].split(' ').filter(Boolean).flatMap((used) => [used, ...allowed(used)])

const read = (file) => readFileSync(join(ROOT, file), 'utf8')
/** The code of each Rust file without its comments, by its module's path such as `guard/auditors/prompt`. */
const MODULES = new Map(
  readdirSync(join(ROOT, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.rs'))
    .map((file) => [
      file.replaceAll('\\', '/').replace(/(\/mod)?\.rs$/, ''),
      read(`src/${file}`).replace(/^\s*\/\/.*/gm, ''),
    ]),
)
const folderOf = (module) => module.split('/')[0]

/** Every path in `code` that starts with `crate` or `super`, with its braces multiplied out. */
function pathsIn(code) {
  const paths = []
  for (const { index } of code.matchAll(/(?<![\w:])(crate|super)::/g)) {
    const prefixes = [[]]
    let path = []
    for (const [token] of code.slice(index).matchAll(/\w+|::|\S/g)) {
      if (token === '{') prefixes.push([...path])
      else if (/^\w/.test(token)) path.push(token)
      else if (token !== '::') {
        paths.push(path)
        if (token === '}') prefixes.pop()
        if (prefixes.length <= 1) break
        path = [...prefixes.at(-1)]
      }
    }
  }
  return paths
}

/** The other files that `module` names. An item that a folder's `mod.rs` passes on counts for the file that holds it. */
function uses(module, code = MODULES.get(module)) {
  // In an inline module of tests, `super` is the file itself.
  const [own, tests = ''] = code.split(/^#\[cfg\(test\)\]\r?\nmod \w+ \{/m)
  const resolve = (from) => (path) => {
    let found = path[0] === 'crate' ? '.' : from
    for (const part of path.filter((it) => it !== 'crate')) {
      const passedOn = new RegExp(`^pub use (\\w+)::(\\{[^}]*)?\\b${part}\\b`, 'm').exec(MODULES.get(found) ?? '')
      const next = posix.join(found, part === 'super' ? '..' : (passedOn?.[1] ?? part))
      if (next !== '.' && !MODULES.has(next)) break
      found = next
    }
    return found
  }
  const all = [...pathsIn(own).map(resolve(module)), ...pathsIn(tests).map(resolve(`${module}/tests`))]
  return [...new Set(all)].filter((used) => used !== module && MODULES.has(used))
}

/** The folders that `module` uses and may not. The files at the top of `src/`, such as `error.rs`, are for all. */
function forbidden(module, code) {
  const folder = folderOf(module)
  const isAllowed = (used) => !(used in MAY_USE) || used === folder || allowed(folder).includes(used)
  const others = uses(module, code).map(folderOf)
  // The checks are the guard's alone.
  return others.filter((used) => !isAllowed(used) || (used === 'checks' && !['checks', 'guard'].includes(folder)))
}

function circleFrom(path, next) {
  for (const used of next(path.at(-1))) {
    const circle = path.includes(used) ? [...path, used] : circleFrom([...path, used], next)
    if (circle) return circle
  }
  return undefined
}

describe('the imports', () => {
  test('every folder is in the table, here and in the manual', () => {
    const folders = readdirSync(join(ROOT, 'src')).filter((name) => !name.endsWith('.rs'))
    expect(folders.toSorted()).toEqual(Object.keys(MAY_USE).toSorted())
    expect(folders.filter((folder) => !read('docs/architecture.md').includes(`\`src/${folder}/\``))).toEqual([])
  })

  test.each(Object.keys(MAY_USE))('src/%s/ uses only the folders that it may', (folder) => {
    const modules = [...MODULES.keys()].filter((module) => folderOf(module) === folder)
    expect(modules.flatMap((module) => forbidden(module).map((used) => `${module} uses ${used}`))).toEqual([])
  })

  test.each([
    ['use crate::guard::Guard;', ['guard']],
    ['use crate::{Error, policy::{Policy, Rule}, text};', ['policy']],
    ['fn f() { super::super::store::read_text() }', ['store']],
    ['use crate::{decode, text::head};', []],
  ])('in the ledger, %s would be found to use %j', (code, expected) => {
    expect([...new Set(forbidden('ledger/index', code))]).toEqual(expected)
  })

  test.each(['guard', 'checks'])('the files in src/%s/ form no circle', (folder) => {
    const modules = [...MODULES.keys()].filter((module) => module.startsWith(`${folder}/`))
    // The tests' world runs every check, and every check's test uses it.
    const graph = new Map(modules.map((it) => [it, uses(it).filter((used) => !used.endsWith('/testing'))]))
    expect([...graph.values()].flat().length).toBeGreaterThan(modules.length)
    expect(modules.map((module) => circleFrom([module], (it) => graph.get(it) ?? [])).find(Boolean)).toBeUndefined()
    expect(circleFrom(['a'], (it) => (it === 'a' ? ['b'] : ['a']))).toEqual(['a', 'b', 'a'])
  })
})

const modulesWith = (pattern) => [...MODULES].filter(([, code]) => pattern.test(code)).map(([module]) => module)

test('only the bindings name napi', () => {
  expect([...new Set(modulesWith(/\bnapi/).map(folderOf))]).toEqual(['bindings'])
})

test('no check takes a lock, or reaches the disk or the clock by itself', () => {
  // `disk()` gives the trait that a test replaces.
  const effects =
    /\b(fs::|Mutex|RwLock|locked\(|now\(\)|Instant|SystemTime|env::)|(?<!disk\(\))\.(exists|is_file|is_dir|metadata)\(/
  const folders = modulesWith(effects).map(folderOf)
  expect(folders).toContain('guard')
  expect(modulesWith(effects).filter((module) => folderOf(module) === 'checks')).toEqual([])
})

test("the guard's methods are in three files", () => {
  expect(modulesWith(/^impl Guard\b/m).toSorted()).toEqual(['guard/after', 'guard/before', 'guard/setup'])
})

test('at most 20 bindings are hidden from users', () => {
  const declared = (file) => [...read(file).matchAll(/^export declare (?:function|class) (\w+)/gm)].map(([, it]) => it)
  const hidden = declared('binding.d.cts').filter((name) => !declared('index.d.ts').includes(name))
  expect(hidden).toContain('judge')
  expect(hidden.length).toBeLessThanOrEqual(20)
  expect(modulesWith(/skip_typescript/)).toEqual([])
})
