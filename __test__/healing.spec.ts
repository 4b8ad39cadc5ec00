import { spawnSync } from 'node:child_process'
import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { createClient } from '@redis/client'
import { describe, expect, onTestFinished, test } from 'vitest'
import { freePort } from '../bench/mcp/rig.js'
import { driverOf } from '../dist/engine/index.cjs'
import { openGuard, post, privateText, READ } from './support/guard.js'
import { githubToken, journal, scratch } from './support/index.js'
import { proxied, raw, recorded, textOf, until, WIRE } from './support/mcp.js'
import { hasRedis, startRedis } from './support/redis.js'

// In another process, since closing a file would drop the locks that this one has on it.
const shell = (line) => (cwd) => void spawnSync('sh', ['-c', line], { cwd })
const FAULTS = {
  'the state folder is deleted': shell('rm -rf "$PWD"'),
  'ledger.db is deleted': shell('rm ledger.db'),
  'ledger.db is emptied': shell(': > ledger.db'),
  'its -wal is deleted': shell('rm ledger.db-wal'),
  'its -shm is deleted': shell('rm ledger.db-shm'),
  'ledger.db is replaced': shell('echo other > new && mv new ledger.db'),
  'the seal key is deleted': shell('rm seal.key'),
  'the seal key is emptied': shell(': > seal.key'),
}

/** A proxy whose server notes all that it is sent in `record`. */
async function proxy(HOME, name, record = join(scratch(), 'record')) {
  const client = raw(proxied([WIRE], ['--name', name, '--root', HOME]), { HOME, RECORD: record })
  await client.initialize()
  const read = async () => textOf((await client.call('document')).result)
  const stops = async (body) => (await client.call('post', { body })).result.isError === true
  return Object.assign(client, { read, stops })
}

describe('proxies on SQLite share what they see, before and after', () => {
  test.each(Object.entries(FAULTS))('%s', async (_, cause) => {
    const HOME = scratch()
    const [reader, sender] = await Promise.all([proxy(HOME, 'files'), proxy(HOME, 'chat')])
    const before = await reader.read()
    cause(join(HOME, '.secret-guard'))
    expect(await sender.stops(before)).toBe(true)
    const [after, newcomer] = [await reader.read(), await proxy(HOME, 'mail')]
    expect([await sender.stops(after), await newcomer.stops(before), await newcomer.stops(after)]).toEqual([true, true, true])
    expect(await reader.stops(await newcomer.read())).toBe(true)
    expect(JSON.stringify(journal(HOME).filter(({ type }) => type === 'error'))).toMatch(/store|seal key/)
  })

  test('the seal key is changed, from which time on', async () => {
    const HOME = scratch()
    const reader = await proxy(HOME, 'files')
    await reader.read()
    writeFileSync(join(HOME, '.secret-guard/seal.key'), 'another key')
    const newcomer = await proxy(HOME, 'mail')
    expect([await reader.stops(await newcomer.read()), await newcomer.stops(await reader.read())]).toEqual([true, true])
    expect(JSON.stringify(journal(HOME))).toContain('seal key')
  })

  test.each([
    ['the store cannot be opened', 'ledger.db/in-the-way', 'ledger.db'],
    ['the seal key is empty', 'seal.key', 'seal.key'],
  ])('%s at their start, from when that is mended', async (_, created, removed) => {
    const HOME = scratch({ [`.secret-guard/${created}`]: '' })
    const reader = await proxy(HOME, 'files')
    expect([reader.stderr.includes('memory only'), await reader.stops('hello')]).toEqual([true, false])
    rmSync(join(HOME, '.secret-guard', removed), { recursive: true })
    const newcomer = await proxy(HOME, 'mail')
    expect([await newcomer.stops(await reader.read()), await reader.stops(await newcomer.read())]).toEqual([true, true])
  })

  test('its -shm is cut short', async () => {
    const HOME = scratch()
    const [reader, sender] = await Promise.all([proxy(HOME, 'files'), proxy(HOME, 'chat')])
    const before = await reader.read()
    truncateSync(join(HOME, '.secret-guard/ledger.db-shm'))
    expect([await sender.stops(before), await sender.stops(await reader.read())]).toEqual([true, true])
  })
})

test.each([1, 2])('nothing passes unchecked while proxies are killed and their files deleted at random (seed %i)', async (seed) => {
  const pick = (list) => list[(seed = (seed * 48_271) % 0x7fff_ffff) % list.length]
  const [HOME, record] = [scratch(), join(scratch(), 'record')]
  const reader = await proxy(HOME, 'files')
  const senders = await Promise.all([0, 1].map(() => proxy(HOME, 'chat', record)))
  const [texts, tokens] = [[await reader.read()], [githubToken()]]
  let isOver = false
  const load = senders.map(async (_, index) => {
    for (let id = 1e6; !isOver; await sleep(5)) {
      texts.push(await reader.read())
      for (const body of [texts.at(-1), texts[id % texts.length], tokens[0], `hello ${id}`])
        senders[index].write({ id: id++, method: 'tools/call', params: { name: 'post', arguments: { body } } })
    }
  })
  for (let step = 0; step < 6; step++) {
    await sleep(pick([150, 300]))
    pick(Object.values(FAULTS))(join(HOME, '.secret-guard'))
    await sleep(pick([150, 300]))
    const index = pick([0, 1])
    senders[index].child.kill('SIGKILL')
    senders[index] = await proxy(HOME, 'chat', record)
  }
  isOver = true
  await Promise.all(load)
  for (const sender of senders) expect(await sender.stops('hello')).toBe(false)
  const received = recorded(record)
  expect(received.match(/hello/g).length).toBeGreaterThan(20)
  expect([...texts, ...tokens].filter((text) => received.includes(text))).toEqual([])
})

test('a store that was deleted while no guard ran is journalled by the next', async () => {
  const options = { root: scratch(), store: { type: 'sqlite' } }
  for (let start = 0; start < 2; start++) await openGuard(options).close()
  rmSync(join(options.root, '.secret-guard/ledger.db'))
  await openGuard(options).close()
  expect(journal(options.root).map(({ message }) => message)).toEqual([expect.stringContaining('was deleted or emptied')])
})

test('an empty .gitignore, as a full disk leaves it, is filled at the next start', async () => {
  const root = scratch({ '.secret-guard/.gitignore': '' })
  await openGuard({ root, store: { type: 'sqlite' } }).afterCall(READ, privateText())
  expect(readFileSync(join(root, '.secret-guard/.gitignore'), 'utf8')).toContain('*')
})

describe.skipIf(!hasRedis)('replicas on Valkey or Redis', () => {
  async function server(...settings) {
    const port = await freePort()
    await startRedis(port, ...settings)
    const admin = await createClient({ url: `redis://127.0.0.1:${port}` }).on('error', () => {}).connect()
    onTestFinished(() => admin.destroy())
    const replica = (key = 'the same key', user = '') =>
      openGuard({ root: scratch({ '.secret-guard/seal.key': key }), store: { type: 'redis', url: `redis://${user}127.0.0.1:${port}` } })
    return { run: (line) => admin.sendCommand(line.split(' ')), replica }
  }

  test.each(['flushed', 'evicted', 'trimmed'])('put back what they saw when it is %s', async (fault) => {
    const [{ run, replica }, text] = [await server(), privateText()]
    const [reader, sender] = [replica(), replica()]
    await driverOf(sender).ready()
    await reader.afterCall(READ, text)
    await reader.afterCall(READ, privateText())
    const [stream] = (await run('SCAN 0 TYPE stream'))[1]
    await run({ flushed: 'FLUSHALL', evicted: `DEL ${stream}`, trimmed: `XTRIM ${stream} MAXLEN 1` }[fault])
    if (fault === 'trimmed') await until(async () => (await run(`XLEN ${stream}`)) > 1)
    expect((await sender.beforeCall(post(text))).action).toBe('ask')
    await expect(driverOf(replica('a wrong key')).ready()).rejects.toThrow(/another seal key/)
    expect((await replica().beforeCall(post(text))).action).toBe('ask')
  })

  test('put the marker of their key back, even with nothing seen', async () => {
    const { run, replica } = await server()
    await driverOf(replica()).ready()
    await run('FLUSHALL')
    await until(() => run('GET cofferdam:1:seal'))
    await expect(driverOf(replica('a wrong key')).ready()).rejects.toThrow(/another seal key/)
  })

  test('do not start on a read-only copy', async () => {
    const { replica } = await server('--replicaof', '127.0.0.1', `${await freePort()}`)
    await expect(driverOf(replica()).ready()).rejects.toThrow(/read-only replica/)
  })

  test('all notice that it is full', async () => {
    const { run, replica } = await server()
    const idle = replica()
    await driverOf(idle).ready()
    await run('CONFIG SET maxmemory 1')
    expect(await idle.beforeCall(post('hello'))).toMatchObject({ rule: 'store-unavailable', reason: expect.stringContaining('maxmemory') })
  })

  test('say that it may evict', async () => {
    const [port, root] = [await freePort(), scratch()]
    await startRedis(port, '--maxmemory', '100mb', '--maxmemory-policy', 'volatile-lru')
    await driverOf(openGuard({ root, store: { type: 'redis', url: `redis://127.0.0.1:${port}` } })).ready()
    expect((await until(() => journal(root)[0])).message).toContain('set noeviction')
  })

  test.each(['time', 'xadd'])('do not start with a login that may not run %s', async (command) => {
    const { run, replica } = await server()
    await run(`ACL SETUSER narrow on nopass ~* +@all -${command}`)
    await expect(driverOf(replica(undefined, 'narrow:x@')).ready()).rejects.toThrow(`permission to run ${command.toUpperCase()}`)
  })

  test('do not start on a cluster', async () => {
    const { replica } = await server('--cluster-enabled', 'yes', '--cluster-port', `${await freePort()}`)
    await expect(driverOf(replica()).ready()).rejects.toThrow(/this is a cluster/)
  })
})
