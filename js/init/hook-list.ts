// Adds the guard's hooks to an agent's JSON settings, after the user's own, and takes them out again.

import { isDeepStrictEqual } from 'node:util'
import { applyEdits, type Edit, getNodeValue, type Node } from 'jsonc-parser'
import { children, Document, member, members, replacement } from './document.js'

export interface Hooks {
  events: string[]
  handler: Record<string, unknown>
  /** Whether an event lists handlers, rather than groups of them. */
  isFlat?: boolean
}

/** Added to a file that has no JSON at all. The space tells it from an empty object of the user's. */
const ADDED_ROOT = '\n{ \n}'

/** The guard's handlers for `event`, or for every event. */
export function ownHandlers(text: string, event?: string): Node[] {
  const document = new Document(text)
  const lists = members(member(document.root, 'hooks')).filter(([name]) => event === undefined || name === event)
  const entries = lists.flatMap(([, list]) => (list.type === 'array' ? children(list) : []))
  const handlers = entries.flatMap((entry) => (member(entry, 'hooks') ? children(member(entry, 'hooks')) : [entry]))
  return handlers.filter((handler) => /hosts[\\/]+agents[\\/]+hook\.cjs/.test(document.source(handler)))
}

/** The group that holds `handler`, or itself in a flat list. */
export function groupOf(handler: Node): Node {
  const around = handler.parent?.parent
  return around?.parent && children(around)[0]?.value === 'hooks' ? around.parent : handler
}

/** Whether `handler` runs for every tool. */
export function isUnconditional(handler: Node): boolean {
  return ['', '*', '.*'].includes(member(groupOf(handler), 'matcher')?.value ?? '')
}

export function withHooks(text: string, hooks: Hooks): string {
  const start = new Document(text).root ? text : text + ADDED_ROOT
  return hooks.events.reduce((edited, event) => applyEdits(edited, editsFor(edited, event, hooks)), start)
}

function editsFor(text: string, event: string, { handler, isFlat }: Hooks): Edit[] {
  const own = ownHandlers(text, event).find(isUnconditional)
  if (own) return isDeepStrictEqual({ ...getNodeValue(own) }, handler) ? [] : [replacement(own, JSON.stringify(handler))]
  const document = new Document(text)
  const [root, entry] = [document.root, isFlat ? handler : { hooks: [handler] }]
  const events = member(root, 'hooks')
  const list = member(events, event)
  if (root?.type !== 'object') throw new Error('it is not a JSON object')
  if (!events) return [document.append(root, { [event]: [entry] }, 'hooks')]
  if (events.type !== 'object') throw new Error('its "hooks" is not an object')
  if (!list) return [document.append(events, [entry], event)]
  if (list.type !== 'array') throw new Error(`its "hooks.${event}" is not a list`)
  return [document.append(list, entry)]
}

export function withoutHooks(text: string): string {
  const own = ownHandlers(text).at(-1)
  if (!own) return text
  const isAlone = children(own.parent).length === 1
  const edited = withoutHooks(applyEdits(text, [new Document(text).removeAppended(isAlone ? groupOf(own) : own)]))
  return edited.endsWith(ADDED_ROOT) ? edited.slice(0, -ADDED_ROOT.length) : edited
}
