// Carries a guard's records to and from a Valkey or Redis stream. The client is loaded only when one is configured.

import timers = require('node:timers/promises')
import type { Guard, SharedStore } from '../../binding.cjs'
import native = require('./addon.cjs')

/** A store that takes longer over one round trip counts as down. */
const TIMEOUT_MS = 3000
const RETRY_MS = 250
const PAGE = 128
/** How often a replica looks whether the store still has its records, and the marker of its seal key. */
const CHECK_MS = 250
/** After a loss, a call waits this long for the other replicas to put theirs back. */
const SETTLING_MS = 3 * CHECK_MS

interface Client {
  sendCommand<Reply>(args: (string | Buffer)[]): Promise<Reply>
  destroy(): void
  readonly isReady: boolean
  readonly isOpen: boolean
}

type Entry = [id: Buffer, fields: [name: Buffer, record: Buffer]]

/** The settings are wrong, so trying again will not help. */
class Misconfigured extends Error {
  readonly code = 'ERR_COFFERDAM_CONFIG'
}

export class Store {
  #client: Client | undefined
  /** The store's clock less this process's timer, which never jumps. */
  #skew = 0
  /** By that timer, when a loss was last noticed. */
  #lostAt = -Infinity
  /** The time of the last write that is known to be lost, so that its loss is reported once. */
  #missedWrite: string | undefined
  #hasConnected = false
  #check: NodeJS.Timeout | undefined
  #cursor = '0-0'
  /** How many entries have been read, by the second that they were added in. The stream has at least the live ones. */
  #readBySecond = new Map<number, number>()
  #readCount = 0
  /** Records that the store has not acknowledged. Sending one twice does no harm. */
  #unsent: Buffer[] = []
  #last: Promise<unknown> = Promise.resolve()
  #next: Promise<Error | undefined> | undefined
  #retry: NodeJS.Timeout | undefined
  #isClosed = false

  constructor(
    private readonly guard: Guard,
    private readonly settings: SharedStore,
  ) {}

  get isDown(): boolean {
    return this.#retry !== undefined
  }

  /** Sends our records and absorbs everybody's, as of now or later. Gives the failure, which the guard has been told. */
  exchange(): Promise<Error | undefined> {
    // An exchange under way may have read too early, so all who come meanwhile share the next.
    this.#next ??= this.#last.then(() => {
      this.#next = undefined
      return this.#isClosed ? undefined : this.#attempt()
    })
    return (this.#last = this.#next)
  }

  async close(): Promise<void> {
    await this.exchange()
    this.#isClosed = true
    await this.#last
    clearTimeout(this.#retry)
    clearTimeout(this.#check)
    this.#disconnect()
  }

  async #attempt(): Promise<Error | undefined> {
    try {
      const client = this.#client?.isReady ? this.#client : await inTime(this.#connect())
      await this.#sendAndRead(client)
      const unsettled = this.#lostAt + SETTLING_MS - performance.now()
      if (unsettled > 0) {
        await timers.setTimeout(unsettled)
        await this.#sendAndRead(client)
      }
      // The other replicas depend on what this one has seen, even while it is idle.
      this.#check = this.#check?.refresh() ?? setTimeout(() => void this.exchange(), CHECK_MS).unref()
      clearTimeout(this.#retry)
      this.#retry = undefined
      native.tell(this.guard, 'storeUp')
      return undefined
    } catch (thrown) {
      const error = explained(thrown as Error) as NodeJS.ErrnoException
      this.#disconnect()
      clearTimeout(this.#retry)
      this.#retry = setTimeout(() => void this.exchange(), RETRY_MS).unref()
      native.tell(this.guard, { storeDown: `the shared ledger store is unavailable (${error.message || error.code})` })
      return error
    }
  }

  async #connect(): Promise<Client> {
    const { createClient, RESP_TYPES } = require('@redis/client') as typeof import('@redis/client')
    const { url, stream } = this.settings
    const client = createClient({
      url,
      RESP: 2,
      socket: { reconnectStrategy: false },
      commandOptions: { typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer } },
    })
    this.#disconnect()
    this.#client = client as Client
    // Each failure also rejects the command that met it.
    client.on('error', () => {}).unref()
    await client.connect()
    const [seconds, microseconds] = await client.sendCommand<Buffer[]>(['TIME'])
    this.#skew = Number(`${seconds}`) * 1000 + Number(`${microseconds}`) / 1000 - performance.now()
    // No entry can have this id, so it tries the permission and adds nothing.
    await client.sendCommand(['XADD', stream, '0-0', 'r', '']).catch((error: Error) => {
      if (!error.message.startsWith('ERR ')) throw error
    })
    await client.sendCommand(['PEXPIRE', stream, `${this.#lifetimeMs}`])
    const memory = this.#hasConnected ? '' : `${await client.sendCommand(['INFO', 'memory']).catch(() => '')}`
    const [, policy] = /^maxmemory_policy:((?:allkeys|volatile)-[\w-]+)/m.exec(memory) ?? []
    if (policy && !/^maxmemory:0\r?$/m.test(memory)) {
      native.tell(this.guard, { failed: `the shared ledger store has maxmemory-policy ${policy}, and may drop what was seen; set noeviction` })
    }
    return client as Client
  }

  /**
   * How long the stream keeps an entry: a little over the TTL, since the core rounds each expiry up by as much as a
   * sixtieth.
   */
  get #lifetimeMs(): number {
    return Math.ceil(this.settings.ttlSeconds * 1.05) * 1000
  }

  async #sendAndRead(client: Client): Promise<void> {
    const { stream, sealKey, sealCheck, writtenKey, ttlSeconds } = this.settings
    for (let isDone = false, isTaken = false; !isDone;) {
      // While the store refuses records, new ones stay with the guard, which bounds them.
      if (!isTaken && this.#unsent.length === 0) {
        this.#unsent = native.exchangeRecords(this.guard, [], true)
        isTaken = true
      }
      const [records, now] = [this.#unsent.slice(0, PAGE), Math.floor(performance.now() + this.#skew)]
      // A full store refuses this write, so that every replica notices, and not only one that has a record to add.
      const marked = client.sendCommand(['SET', sealKey, sealCheck, 'NX'])
      const markers = Promise.all([client.sendCommand(['GET', sealKey]), client.sendCommand(['GET', writtenKey]), client.sendCommand(['XLEN', stream])])
      const writes = records.map((record) => client.sendCommand(['XADD', stream, 'MINID', '~', `${now - this.#lifetimeMs}`, '*', 'r', record]))
      if (records.length > 0) {
        writes.push(client.sendCommand(['PEXPIRE', stream, `${this.#lifetimeMs}`]), client.sendCommand(['SET', writtenKey, `${now}`]))
      }
      // The entry at the cursor is read again, to see that it is still there.
      const read = client.sendCommand<Entry[]>(['XRANGE', stream, this.#cursor, '+', 'COUNT', `${2 * PAGE}`])
      const [wasUnmarked, [check, written, length], entries] = await inTime(Promise.all([marked, markers, read, ...writes]))
      if (`${check}` !== sealCheck) throw new Misconfigured(otherKey(sealKey))
      this.#unsent.splice(0, records.length)

      const isLive = (time: unknown): boolean => parseInt(`${time}`) > now - ttlSeconds * 1000
      const hasCursor = `${entries[0]?.[0]}` === this.#cursor
      const lacksStream = length === 0 && isLive(written) && `${written}` !== this.#missedWrite
      const lacksEntries = (isLive(this.#cursor) && !hasCursor) || Number(length) < this.#countLive(isLive)
      const loss = wasUnmarked && this.#hasConnected ? 'has been flushed, or has restarted empty' : lacksStream || lacksEntries ? 'has had records evicted or deleted' : undefined
      this.#hasConnected = true
      if (loss) {
        native.tell(this.guard, { storeLost: loss })
        ;[this.#readBySecond, this.#readCount] = [new Map(), 0]
        ;[this.#cursor, this.#lostAt, this.#missedWrite, isTaken] = ['0-0', performance.now(), `${written}`, false]
        continue
      }
      const fresh = entries.slice(hasCursor ? 1 : 0)
      native.exchangeRecords(this.guard, fresh.map(([, [, record]]) => record), false)
      for (const second of fresh.map(([id]) => Math.floor(parseInt(`${id}`) / 1000))) {
        this.#readBySecond.set(second, (this.#readBySecond.get(second) ?? 0) + 1)
        this.#readCount++
      }
      this.#cursor = `${entries.at(-1)?.[0] ?? this.#cursor}`
      isDone = isTaken && this.#unsent.length === 0 && entries.length < 2 * PAGE
    }
  }

  /** How many of the entries that have been read are still live. */
  #countLive(isLive: (time: number) => boolean): number {
    for (const [second, count] of this.#readBySecond) {
      if (isLive(second * 1000)) break
      this.#readBySecond.delete(second)
      this.#readCount -= count
    }
    return this.#readCount
  }

  #disconnect(): void {
    if (this.#client?.isOpen) this.#client.destroy()
    this.#client = undefined
  }
}

function otherKey(sealKey: string): string {
  return (
    'sealKey: this replica has another seal key than those that use the store, so neither would find what the other ' +
    `has seen; give all the same one in SECRET_GUARD_SEAL_KEY, or after changing it everywhere delete ${sealKey} in the store`
  )
}

/** `error`, or what it says about the settings. */
function explained(error: Error): Error {
  const { message } = error
  if (/WRONGPASS|NOAUTH|AUTH .*without any password/.test(message)) return new Misconfigured('store.url: the store refused its user or password')
  if (/^(MOVED|ASK|CLUSTERDOWN|CROSSSLOT) /.test(message)) return new Misconfigured('store.url: this is a cluster, which is not supported; give a single server')
  if (message.startsWith('READONLY ')) return new Misconfigured('store.url: this is a read-only replica; give its primary')
  if (message.startsWith('OOM ')) return new Error('it is full: it has reached its maxmemory')
  if (!/^NOPERM |unknown command/.test(message)) return error
  const [, command] = /['`](\w+)['`]/.exec(message) ?? []
  const needed = 'TIME, GET, SET, XADD, XLEN, XRANGE and PEXPIRE on the keys cofferdam:*'
  return new Misconfigured(`store.url: its user lacks the permission ${command ? `to run ${command.toUpperCase()}` : 'for a key'}; it needs ${needed}`)
}

function inTime<T>(work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`no answer in ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS)
    work.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}
