// The Claude Code plugin. `init` copies this file into the plugin's folder, where it runs with no Node and no imports.
// It passes each event to the resident guard, whose end is dialects/claude-plugin.ts.

import type { Answer, Scope } from '../../engine/index.cjs'
import type { Decided } from '../../engine/driver.cjs'
import type { Block, Engine, On, Row, ToolResult } from './claude-api.js'

/** `init` writes the paths of this installation here. */
const INSTALLATION = { node: '', hook: '', command: '' }

/** Added to each session's name. The agent's commands can reach the resident guard, but not this, and so not the session. */
const SESSION_KEY = crypto.randomUUID()
/** The origins of a prompt that a person wrote, rather than a task, a schedule or another agent. */
const PEOPLE = ['composer', 'bridge', 'sdk']
const LABELS: Record<Scope, string> = { once: 'Allow once', session: 'Allow for this session', always: 'Always allow here' }
const REFUSE = 'Do not allow'
const TIMEOUT_MS = 25_000

let socketPath: string | undefined
let announced: string | undefined
/** Why the guard last failed. A handler for a hook's failure is not told. */
let cause = 'an unknown error'

const stopped = (): string => `cofferdam stopped this, because it could not check it: ${cause}`

async function send<T>($: Engine, event: object): Promise<T> {
  const [session, cwd] = await Promise.all([$.session.id(), $.session.cwd()])
  // The settings hooks stand back in the session that this names.
  if (announced !== session) {
    announced = session
    await $.env.set('COFFERDAM_PLUGIN', session)
  }
  const text = JSON.stringify({ ...event, session_id: `${session} ${SESSION_KEY}`, cwd })
  const init = { socketPath, method: 'POST', body: `{"agent":"claude-plugin"}\n${text}`, timeoutMs: TIMEOUT_MS }
  const reply = socketPath ? await $.http.fetch('http://cofferdam/', init).catch(() => undefined) : undefined
  if (reply?.status === 200) return JSON.parse(reply.text)

  // The hook command starts the resident guard if need be, and tells it of the environment.
  cause = `${INSTALLATION.node} did not run; run "cofferdam init" again.`
  const { exitCode, stdout, stderr } = await $.process.run([INSTALLATION.node, INSTALLATION.hook, 'claude-plugin'], { stdin: text })
  const [, said] = stderr.split('could not check it: ')
  cause = said?.trim() ?? `its hook ended with code ${exitCode}; run "cofferdam status".`
  if (exitCode !== 0) throw new Error(cause)
  cause = 'an unknown error'
  const answer = JSON.parse(stdout)
  socketPath = answer.socket
  return answer
}

/** Whether the user lets the call run. Headless, there is no dialog, and asking throws. */
async function isApproved($: Engine, { verdict, scopes = [], offer }: Decided): Promise<boolean> {
  const choices = scopes.filter((scope) => scope !== 'always' || offer)
  const options = [REFUSE, ...choices.map((scope) => LABELS[scope])]
  const label = await $.ui.ask(verdict.question ?? '', { header: 'cofferdam', options }).catch(() => undefined)
  const scope = choices.find((it) => LABELS[it] === label)
  const answer: Answer = scope === 'always' ? 'session' : (scope ?? (label === undefined ? 'nobody' : 'no'))
  await send($, { type: 'answer', id: verdict.id, answer })
  if (scope === 'always') {
    const { exitCode, stderr } = await $.process.run([INSTALLATION.node, INSTALLATION.command, 'allow', offer ?? '', '--yes'])
    if (exitCode !== 0) $.ui.toast(`The approval holds only for this session. ${stderr}`)
  }
  return scope !== undefined
}

/** `blocks` with each text changed, also those inside a tool's result. */
function withTexts(blocks: Block[], change: (text: string) => string): Block[] {
  return blocks.map((block) => {
    const { text, content } = block
    if (typeof text === 'string') return { ...block, text: change(text) }
    if (typeof content === 'string') return { ...block, content: change(content) }
    return Array.isArray(content) ? { ...block, content: withTexts(content, change) } : block
  })
}

function withContent(row: Row, change: (text: string) => string): Row {
  return { ...row, message: { ...row.message, content: withTexts(row.message.content, change) } }
}

export function register(on: On): void {
  on('session.start', async ($, event, next) => {
    await send($, { type: 'start' }).catch(() => $.ui.toast(stopped()))
    return next(event)
  })

  on('prompt.submit', async ($, event, next) => {
    await send($, PEOPLE.includes(event.origin?.kind ?? '') ? { type: 'prompt', text: event.text } : { type: 'start' })
    return next(event)
  }).catch((_$, event, next) => (next.called ? next(event) : { drop: stopped() }))

  on('tool.call', async ($, event, next): Promise<ToolResult> => {
    const { tool, tool_use_id, agentId: _agent, consent: _consent, ...args } = event
    const call = { tool_name: tool, tool_use_id, tool_input: args }
    const decided = await send<Decided>($, { type: 'call', ...call })
    const { action, reason = '', args: edited } = decided.verdict
    if (action === 'deny' || (action === 'ask' && !(await isApproved($, decided)))) return { deny: reason }

    const outcome = await next({ ...event, ...(edited as object | undefined) })
    if (outcome.deny !== undefined) return outcome
    const hasFailed = outcome.isError === true
    const raw = { type: 'result', ...call, hasFailed, result: hasFailed ? outcome.text : outcome.result }
    const { result, summary } = await send<{ result?: unknown; summary?: string }>($, raw)
    const context = [...(outcome.context ?? []), ...(summary ? [summary] : [])]
    if (result === undefined) return summary ? { ...outcome, context } : outcome
    // A failure has no record to replace.
    return hasFailed ? { deny: [result, ...context].join('\n') } : { result, context }
  }).catch(() => ({ deny: stopped() }))

  // Every row passes here before it is stored or sent: attached and instruction files, notices, a subagent's prompt.
  on('session.append', async ($, row, next) => {
    const texts: string[] = []
    withContent(row, (text) => {
      texts.push(text)
      return text
    })
    if (row.door === 'response' || texts.length === 0) return next(row)
    const masked = await send<{ texts: string[] }>($, { type: 'texts', source: row.message.name ?? row.door, texts })
    if (masked.texts.every((text, index) => text === texts[index])) return next(row)
    return next(withContent(row, () => masked.texts.shift() ?? stopped()))
  }).catch((_$, row, next) => next(next.called ? row : withContent(row, stopped)))

  // The system prompt holds the agent's notes to itself.
  on('prompt.section', async ($, event, next) => {
    const section = await next(event)
    if (!section.text) return section
    const { texts: [text = null] } = await send<{ texts: string[] }>($, { type: 'texts', source: 'system', texts: [section.text] })
    return text === section.text ? section : { ...section, text }
  }).catch(() => ({ text: null }))
}
