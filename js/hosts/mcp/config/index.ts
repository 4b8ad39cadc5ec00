// The proxy's configuration file: the servers, the gateway's settings, and a layer of options for the guard.

import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Guard } from '../../../../index.js'
import { hostGuard, type Layer, type Profile } from '../../../engine/index.cjs'
import { systemConfigFile, userConfigFile } from '../../../paths.js'
import { COFFERDAM, type Log } from '../dialect.js'
import type { Server } from '../host.js'
import { Setting } from './document.js'
import { readServers } from './servers.js'

/** The proxy's own keys, and those that clients keep beside their servers. */
const NOT_OPTIONS = /^([_$].*|servers|mcpServers|http|inputs|globalShortcut|preferences)$/

export class Config {
  /** Undefined if the file only has options. */
  readonly servers?: Server[]
  readonly http: Setting
  readonly layer: Layer

  constructor(
    readonly file: string,
    log: Log,
  ) {
    const top = Setting.read(file)
    const entries = top.entries().filter(([key]) => !NOT_OPTIONS.test(key))
    const options = Object.fromEntries(entries.map(([key, { value }]) => [key, value]))
    this.layer = { options, tier: 'user', file, places: top.places(), isExfilFile: top.get('servers').isList }
    const lists = [top.get('servers'), top.get('mcpServers')].filter(({ isAbsent }) => !isAbsent)
    if (lists[1]) throw lists[1].error('give either "servers" or "mcpServers"')
    this.servers = lists[0] && readServers(lists[0], log)
    this.http = top.get('http')
  }
}

/** The options in the user's own file, which need not exist. */
export function userLayer(): Layer {
  return existsSync(userConfigFile()) ? new Config(userConfigFile(), COFFERDAM.log).layer : { tier: 'user' }
}

/** A guard whose options are `flags`, the system's, those of `config`, the project's and then `defaults`. */
export function commandGuard(profile: Profile, flags: Layer, config?: Pick<Config, 'file' | 'layer'>, defaults: Layer = {}): Guard {
  const ownFiles = [...(config ? [resolve(config.file)] : []), ...(profile.ownFiles ?? [])]
  const layers = [flags, config?.layer ?? { tier: 'user' as const }, defaults]
  return hostGuard({}, { agent: 'proxy', systemFile: systemConfigFile(), ...profile, ownFiles }, layers)
}
