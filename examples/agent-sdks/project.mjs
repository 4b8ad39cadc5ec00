// What both examples work on: a scratch project with fake secrets, a guard for it, and three plain tool functions.

import { randomBytes } from 'node:crypto'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Guard } from 'cofferdam'

const root = mkdtempSync(join(tmpdir(), 'cofferdam-example-'))
process.on('exit', () => rmSync(root, { recursive: true }))
const password = randomBytes(12).toString('hex')
export const PLAN = 'We will close the northern warehouse in March, and tell the staff there in February.'
writeFileSync(join(root, '.env'), `DB_PASSWORD=${password}\n`)
writeFileSync(join(root, 'plan.txt'), PLAN)

export const guard = new Guard({ root })

/** @param {{ path: string }} args */
export const read = ({ path }) => readFile(join(root, path), 'utf8')

/** @param {{ url: string, text: string }} args */
export const post = async ({ url }) => `posted to ${url}`

/** A tool that reports its progress, and gives a secret away at the end. */
export async function* migrate() {
  yield { status: 'connecting' }
  yield { status: `could not log in with ${password}` }
}

/**
 * Stands for your own dialog.
 * @param {string} question
 */
export function ask(question) {
  console.log(`The user is asked: ${question} No.`)
  return false
}
