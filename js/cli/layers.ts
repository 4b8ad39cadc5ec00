// What `cofferdam check` says about the layers of settings.

import type { Guard } from '../../index.js'
import { native } from '../engine/index.cjs'
import { print, printJson } from '../terminal.js'

export interface Decider {
  layer: string
  file?: string
}

/** Prints which layer sets what. Returns whether all of it is in force. */
export function showLayers(guard: Guard, json: boolean): boolean {
  const { layers, ignored } = native.hostStatus(guard)
  if (json) {
    printJson({ layers, ignored })
    return ignored.length === 0
  }
  for (const { layer, file = '', options } of layers) {
    print(['bold', layer.padEnd(12)], file)
    print(' '.repeat(12), ['dim', options.length > 0 ? `sets ${options.join(', ')}` : 'changes nothing'])
  }
  if (layers.length === 0) print('There is no settings file, so the defaults are in force.')
  for (const problem of ignored) print(['yellow', problem])
  return ignored.length === 0
}

/** The layer that `rule` is from. Several may have a rule of that id, so a path's own `tier` goes first. */
export function deciderOf(guard: Guard, rule: string, tier?: string): Decider {
  const { layers, userRules } = native.hostStatus(guard)
  const having = layers.filter(({ rules }) => rules.includes(rule) || rule === 'allow')
  const found = having.find(({ layer }) => layer === (tier ?? 'user')) ?? (rule === 'allow' ? undefined : having[0])
  return found ? { layer: found.layer, file: found.file } : { layer: userRules.includes(rule) || rule === 'allow' ? 'user' : 'built-in' }
}
