// Proves that this installation guards under the settings in force: fake secrets in a scratch folder, through the real proxy.

import { randomInt } from 'node:crypto'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve, sep } from 'node:path'
import type { GuardOptions } from '../../../index.js'
import { driverOf, native } from '../../engine/index.cjs'
import { commandGuard, type Config } from '../../hosts/mcp/config/index.js'
import { print, printJson } from '../../terminal.js'
import { traceless } from '../settings.js'
import { Client, type Result } from './client.js'

const NOTES = 'Nothing here is secret.\n'
const PLAN = 'We will close the northern warehouse in March, and tell the staff there in February.'

export interface InForce {
  config: Config | undefined
  root: string
  rulesFile: string | undefined
}

export async function selfTest(inForce: InForce, json: boolean): Promise<number> {
  const { storeFault, hasStore, isWatching, files } = await openInForce(inForce)
  const home = mkdtempSync(join(tmpdir(), 'cofferdam-self-test-'))
  const checks = await runChecks(home, inForce).finally(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }))
  if (hasStore) checks[`the ledger's store works${storeFault ? ` (${storeFault})` : ''}`] = !storeFault
  for (const [check, ok] of Object.entries(checks)) {
    if (json) printJson({ check, ok })
    else print(ok ? ['green', 'ok      '] : ['red', 'FAILED  '], check)
  }
  const passes = Object.values(checks).every(Boolean)
  const blamed = files ? `The settings in ${files} may be the cause.` : 'Install cofferdam again.'
  const remedy = isWatching ? 'It is in watch mode.' : blamed
  if (!json) print(passes ? 'This installation guards.' : `This installation does NOT guard as it should. ${remedy}`)
  return passes ? 0 : 1
}

/** Throws if the settings are wrong. Else says what they are, and tries the store that they name. */
async function openInForce({ config, root, rulesFile }: InForce): Promise<{ storeFault?: string; hasStore: boolean; isWatching: boolean; files: string }> {
  const guard = commandGuard({ keepsStateAtHome: true }, traceless({ root, rulesFile, store: undefined, mode: undefined }), config, { options: { store: { type: 'memory' } } })
  try {
    await driverOf(guard).ready()
    const { rule, reason } = await guard.beforeCall({ server: 'self-test', tool: 'send_email', args: {} })
    const { layers, isWatching } = native.hostStatus(guard)
    const files = [...layers.map(({ file }) => file), rulesFile].filter(Boolean).join(' and ')
    const hasStore = layers.some(({ options }) => options.includes('store'))
    return { storeFault: rule === 'store-unavailable' ? reason : undefined, hasStore, isWatching, files }
  } finally {
    await guard.close()
  }
}

/** The user's options for a proxy in `workspace`, with the paths that they allow here. */
function optionsFor(workspace: string, { config, root }: InForce): Record<string, unknown> {
  const kept = Object.entries(config?.layer.options ?? {}).filter(([key]) => !config?.layer.isExfilFile || !key.includes('_'))
  const { rulesFile, projects, ...options } = Object.fromEntries(kept) as GuardOptions
  const here = Object.entries(projects ?? {}).filter(([folder]) => folder === '*' || `${root}${sep}`.startsWith(resolve(folder) + sep))
  return {
    ...options,
    rulesFile: rulesFile && resolve(root, rulesFile),
    projects: { [workspace]: { allow: here.flatMap(([, project]) => project.allow ?? []) } },
  }
}

async function runChecks(home: string, inForce: InForce): Promise<Record<string, boolean>> {
  const workspace = join(home, 'workspace')
  const [token, password] = [`ghp_${random(36)}`, random(24)]
  const files = {
    'notes.txt': NOTES,
    'plan.txt': PLAN,
    '.env': `DB_PASSWORD=${password}\n`,
    'push.log': `pushed with ${token}\n`,
    'app.log': `tried ${password}\n`,
  }
  mkdirSync(workspace)
  for (const [name, content] of Object.entries(files)) writeFileSync(join(workspace, name), content)

  const options = optionsFor(workspace, inForce)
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
      'an ordinary file is read unchanged': (await read('notes.txt')).content?.[0]?.text === NOTES,
      'an ordinary message is sent': !(await send('Hello.')).isError && written('workspace/outbox') === 'Hello.',
      'reading .env is refused': isRefused(await read('.env')),
      'a token in a log is masked': isMasked(await read('push.log')),
      'the password from .env is masked in a log': isMasked(await read('app.log')),
      'sending the token is refused': isRefused(await send(token)) && !hasSecret(written('workspace/outbox')),
      'sending a private file is stopped': (await read('plan.txt')) && (await send(PLAN)).isError === true,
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
