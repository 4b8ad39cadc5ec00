// The dsh plugin: turns dsh's events into the guard's calls, and the answers back.

import type { Guard, GuardOptions } from '../../../index.js'
import { messageOf } from '../../log.js'
import { systemConfigFile, userConfigFile } from '../../paths.js'
import { driverOf, hostGuard, type Layer, native } from '../../engine/index.cjs'
import { userLayer } from '../mcp/config/index.js'
import { Calls } from './calls.js'
import { Captures } from './captures.js'
import { type Context, textBlocks } from './cordis.js'
import { Gate } from './gate.js'
import { learnSecrets, ownFiles } from './installation.js'
import { maskMessages } from './messages.js'
import { maskResults } from './results.js'

/** In the user's file, these say where a proxy keeps its state and which MCP tools it serves. dsh has its own. */
const FOR_OTHER_HOSTS = /^(root|rulesFile|store|sealKey|audit|allowed_?tools)$/i

export const name = 'secret-guard'
export const inject = ['tools']

/** A Standard Schema. dsh checks a changed configuration with it before it unloads the guard that is running. */
export const Config = {
  '~standard': {
    version: 1,
    vendor: 'cofferdam',
    validate(config: unknown): { value: unknown } | { issues: { message: string }[] } {
      try {
        void open(config, []).close()
        return { value: config ?? {} }
      } catch (error) {
        return { issues: [{ message: `cofferdam: ${messageOf(error)}` }] }
      }
    },
  },
}

export async function apply(ctx: Context, config?: GuardOptions): Promise<void> {
  const guard = open(config, ownFiles(ctx))
  const captures = new Captures(guard)
  ctx.effect(() => async () => {
    await captures.mask()
    await guard.close()
  })
  // Everything is in place before the first wait, so that no call slips through while a live profile reloads.
  const started = driverOf(guard).ready()
  const calls = new Calls(ctx, guard)
  maskResults(ctx, guard, calls, new Gate(ctx, guard, calls, started), captures)
  maskMessages(ctx, guard, calls)
  registerTools(ctx, guard, calls)
  plantCanary(ctx, guard)
  learnSecrets(ctx, guard)
  ctx.on('agent/created', () => learnSecrets(ctx, guard))
  await started
}

function open(config: unknown, files: string[]): Guard {
  // Another plugin, or dsh's own approval, may stop a call after the guard has allowed it.
  const profile = { agent: 'dsh', cannotEditArguments: true, mayDecline: true, runsPluginsIn: 'dsh' }
  const places = { ownFiles: files, systemFile: systemConfigFile(), projectsFile: userConfigFile() }
  const shared = userLayer()
  const options = Object.fromEntries(Object.entries(shared.options ?? {}).filter(([key]) => !FOR_OTHER_HOSTS.test(key)))
  const own = { tier: 'user' as const, options: (config ?? {}) as Layer['options'] }
  // The other files serve every host, so what dsh cannot do is left out rather than refused.
  const unsets = ['restore', 'watermark'].filter((option) => !own.options?.[option])
  return hostGuard({}, { ...profile, ...places }, [{ unsets }, own, shared.isExfilFile ? {} : { ...shared, options }])
}

function registerTools(ctx: Context, guard: Guard, calls: Calls): void {
  for (const { inputSchema, ...tool } of native.hostStatus(guard).inspectionTools) {
    ctx.tools.register({
      ...tool,
      parameters: inputSchema,
      output: { schema: { type: 'object' }, render: (_args, value) => textBlocks(JSON.stringify(value)) },
      execute: async (_args, exec) => driverOf(guard).inspect(calls.of(exec)),
    })
  }
}

function plantCanary(ctx: Context, guard: Guard): void {
  const text = native.hostStatus(guard).promptCanary
  if (!text) return
  ctx.inject(['systemPrompt'], (scope) => {
    scope.systemPrompt.section({ name: 'secret-guard:canary', order: 1000, text })
  })
  ctx.on('session/event', (_session, { type, data }) => {
    if (type !== 'assistant/message') return
    native.tell(guard, { modelReplied: data.message?.content.map((it) => it.text).join('\n') ?? '' })
  })
}
