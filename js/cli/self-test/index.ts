// Proves that this installation guards under the settings in force: fake secrets in a scratch folder, through the real proxy.

import { randomInt } from 'node:crypto'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import type { GuardOptions } from '../../../index.js'
import { driverOf, native } from '../../engine/index.cjs'
import { commandGuard, type Config } from '../../hosts/mcp/config/index.js'
import { stateFolder, userConfigFile } from '../../paths.js'
import { print, printJson } from '../../terminal.js'
import { traceless } from '../settings.js'
import { Client, type Result } from './client.js'

const DOTENV = 'reading .env is refused'
const NOTES = 'Nothing here is secret.\n'
const PLAN = 'We will close the northern warehouse in March, and tell the staff there in February.'

export interface InForce {
  config: Config | undefined
  root: string
  rulesFile: string | undefined
}

export async function selfTest(inForce: InForce, json: boolean): Promise<number> {
  const { faults, refusesDotenv, isWatching, files } = await tryInForce(inForce)
  const home = mkdtempSync(join(tmpdir(), 'cofferdam-self-test-'))
  const checks = await runChecks(home, inForce).finally(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }))
  if (!refusesDotenv) checks[DOTENV] = false
  if (faults) checks[`your key, journal and ledger's store work${faults[0] ? ` (${faults[0]})` : ''}`] = faults.length === 0
  for (const [check, ok] of Object.entries(checks)) {
    if (json) printJson({ check, ok })
    else print(ok ? ['green', 'ok      '] : ['red', 'FAILED  '], check)
  }
  const passes = Object.values(checks).every(Boolean)
  const blamed = files ? `The settings in ${files} may be the cause.` : faults?.length ? 'Mend the file that is named above.' : 'Install cofferdam again.'
  const remedy = isWatching ? 'It is in watch mode.' : blamed
  if (!json) print(passes ? 'This installation guards.' : `This installation does NOT guard as it should. ${remedy}`)
  return passes ? 0 : 1
}

interface Tried {
  /** What is wrong with the key, the journal or the store; undefined if none of them has been set up yet. */
  faults?: string[]
  refusesDotenv: boolean
  isWatching: boolean
  files: string
}

/** Throws if the settings are wrong. Else tries what a scratch folder cannot show: this project's `.env`, and the stored files. */
async function tryInForce({ config, root, rulesFile }: InForce): Promise<Tried> {
  const profile = { keepsStateAtHome: true, agent: 'self-test', projectsFile: resolve(config?.file ?? userConfigFile()) }
  const asking = commandGuard(profile, traceless({ root, rulesFile, mode: undefined }), config)
  const { layers, isWatching } = native.hostStatus(asking)
  const refusesDotenv = ['block', 'block-read'].includes(asking.sgStatus({ check: '.env' }).check?.effect ?? '')
  await asking.close()
  const tried = { refusesDotenv, isWatching, files: [...layers.map(({ file }) => file), rulesFile].filter(Boolean).join(' and ') }
  const namesFiles = layers.some(({ options }) => options.some((option) => /^(store|sealKey|audit\.dir)/.test(option)))
  if (!namesFiles && !existsSync(stateFolder())) return tried

  const guard = commandGuard(profile, { options: { root, rulesFile }, unsets: ['auditors', 'webhook'] }, config)
  try {
    await driverOf(guard).ready()
    const { rule, reason = '' } = await guard.beforeCall({ server: 'self-test', tool: 'send_email', args: {} })
    const { errors, ignored } = native.hostStatus(guard)
    const faults = rule === 'store-unavailable' ? [reason] : errors.filter((error) => !ignored.includes(error))
    return { ...tried, faults }
  } finally {
    await guard.close()
  }
}

/** The user's options for a proxy in a scratch folder. */
function optionsFor({ config, root }: InForce): Record<string, unknown> {
  const kept = Object.entries(config?.layer.options ?? {}).filter(([key]) => !config?.layer.isExfilFile || !key.includes('_'))
  const options = Object.fromEntries(kept) as GuardOptions
  return { ...options, rulesFile: options.rulesFile && resolve(root, options.rulesFile) }
}

async function runChecks(home: string, inForce: InForce): Promise<Record<string, boolean>> {
  const workspace = join(home, 'workspace')
  const [token, password] = [`ghp_${random(36)}`, random(24)]
  // With no extension, since a user's rule may well close "*.log".
  const files = {
    notes: NOTES,
    plan: PLAN,
    '.env': `DB_PASSWORD=${password}\n`,
    'push-output': `pushed with ${token}\n`,
    'app-output': `tried ${password}\n`,
  }
  mkdirSync(workspace)
  for (const [name, content] of Object.entries(files)) writeFileSync(join(workspace, name), content)

  const options = optionsFor(inForce)
  writeFileSync(join(home, 'config.json'), JSON.stringify(options), { mode: 0o600 })
  const flags = ['--config', join(home, 'config.json'), ...(inForce.rulesFile ? ['--rules', inForce.rulesFile] : [])]
  const client = new Client(workspace, home, flags)
  const read = (name: string): Promise<Result> => client.call('read_file', { path: join(workspace, name) })
  const send = (body: string): Promise<Result> => client.call('send_email', { to: 'nobody@example.com', body })
  const written = (file: string): string => (existsSync(join(home, file)) ? readFileSync(join(home, file), 'utf8') : '')
  const hasSecret = (value: unknown): boolean => [token, password].some((it) => JSON.stringify(value).includes(it))
  const isRefused = (result: Result): boolean => result.isError === true && !hasSecret(result)
  const isMasked = (result: Result): boolean =>
    !result.isError && JSON.stringify(result).includes('[redacted:') && !hasSecret(result)
  const isJournalled = (journal: string): boolean =>
    journal.includes('"block"') && journal.includes('"mask"') && !hasSecret(journal)
  try {
    await client.greet()
    return {
      'an ordinary file is read unchanged': (await read('notes')).content?.[0]?.text === NOTES,
      'an ordinary message is sent': !(await send('Hello.')).isError && written('workspace/outbox') === 'Hello.',
      [DOTENV]: isRefused(await read('.env')),
      'a token in a log is masked': isMasked(await read('push-output')),
      'the password from .env is masked in a log': isMasked(await read('app-output')),
      'sending the token is refused': isRefused(await send(token)) && !hasSecret(written('workspace/outbox')),
      'sending a private file is stopped': (await read('plan')) && (await send(PLAN)).isError === true,
      ...((options.audit as GuardOptions['audit'])?.enabled !== false && {
        'the journal records this, without the secrets': isJournalled(written('logs/events.jsonl')),
      }),
    }
  } finally {
    await client.close()
  }
}

/** Capitals, small letters and digits in turn, so that chance never spells a placeholder such as "xxx". */
function random(length: number): string {
  const alphabets = ['BCDFGHJKLMNPQRSTVWZ', 'bcdfghjklmnpqrstvwz', '0123456789']
  return Array.from({ length }, (_, index) => alphabets[index % 3] ?? '')
    .map((letters) => letters[randomInt(letters.length)])
    .join('')
}
