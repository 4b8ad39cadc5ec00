// The typings, schema.json and the manual's option tables are written from the Rust types, and must not drift from them.

import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { environment, ROOT, scratch } from './support/index.js'
import { blocksOf } from './support/recipes.js'

const COMMITTED = ['index.d.ts', 'schema.json', 'docs/configuration.md']
const node = (args, cwd) => spawnSync(process.execPath, args, { cwd, env: environment(), encoding: 'utf8' })

/** Runs the generator's check on a copy of its files, so that no test sees one of the real ones half written. */
function check(edit = (_file, text) => text) {
  const cwd = scratch()
  for (const file of [...COMMITTED, 'napi.d.ts', 'npm/generate']) {
    cpSync(join(ROOT, file), join(cwd, file), { recursive: true })
  }
  for (const file of COMMITTED) writeFileSync(join(cwd, file), edit(file, readFileSync(join(cwd, file), 'utf8')))
  return node([join(ROOT, 'npm/generate.mjs'), '--check'], cwd)
}

test('the committed files are what the Rust types say', () => {
  expect(check()).toMatchObject({ status: 0, stderr: '' })
})

test.each(COMMITTED)('an option that is renamed only in %s is noticed', (changed) => {
  const { status, stderr } = check((file, text) => (file === changed ? text.replaceAll('probeBudget', 'budget') : text))
  expect([status, stderr]).toEqual([1, `${changed} is not what the Rust types say; run "npm run generate"\n`])
})

/** What strict `tsc` says against `code`, in a project that has the package installed. */
function errorsIn(code) {
  const compilerOptions = { strict: true, noEmit: true, module: 'nodenext', lib: ['es2023'], types: ['node'] }
  const cwd = scratch({ 'example.mts': code, 'tsconfig.json': JSON.stringify({ compilerOptions }) })
  mkdirSync(join(cwd, 'node_modules'))
  symlinkSync(ROOT, join(cwd, 'node_modules/cofferdam'), 'junction')
  symlinkSync(join(ROOT, 'node_modules/@types'), join(cwd, 'node_modules/@types'), 'junction')
  const { status, stdout } = node([join(ROOT, 'node_modules/typescript/bin/tsc')], cwd)
  return status === 0 ? '' : `tsc ended with ${status}: ${stdout}`
}

test("the manual's examples compile under strict, since a verdict's action tells its members", () => {
  const [[wrapped], [example]] = [blocksOf('recipes.md', 'Guard your own', 'ts'), blocksOf('library.md', 'Guarding your own', 'ts')]
  expect([errorsIn(wrapped), errorsIn(example)]).toEqual(['', ''])
  expect(errorsIn(example.replace("verdict.action === 'ask'", 'verdict.rule'))).toContain("'string | undefined'")
})
