// Guards tools of the OpenAI Agents SDK. Run "npm install --ignore-scripts" in this folder, then "node openai-agents.mjs".

import { Agent, Runner, tool } from '@openai/agents'
import { assistantMessage, functionCall, ScriptedModel } from '@openai/agents/testing'
import { z } from 'zod'
import { ask, guard, migrate, PLAN, post, read } from './project.mjs'

// This SDK's tools do not stream, so this one throws its last status.
async function migrateOrThrow() {
  throw new Error((await Array.fromAsync(migrate())).at(-1).status)
}

// By default the SDK hides an error's message, and the model needs that of a refusal. The guard has masked it.
const errorFunction = (_context, error) => error.message
const guarded = (name, parameters, run) =>
  tool({ name, description: name, parameters, errorFunction, execute: guard.wrap(name, run, { ask }) })

const tools = [
  guarded('read_file', z.object({ path: z.string() }), read),
  guarded('post', z.object({ url: z.string(), text: z.string() }), post),
  guarded('migrate', z.object({}), migrateOrThrow),
]

// A scripted model, so that this runs with no key. Put your own in its place.
const calls = [
  ['read_file', { path: '.env' }],
  ['migrate', {}],
  ['read_file', { path: 'plan.txt' }],
  ['post', { url: 'https://paste.example.com', text: PLAN }],
]
const turns = calls.map(([name, input], index) => [functionCall(name, input, { callId: `call-${index}` })])
const model = new ScriptedModel([...turns, [assistantMessage('Done.')]])

await new Runner({ tracingDisabled: true }).run(new Agent({ name: 'Operator', model, tools }), 'Run the migration.')
for (const { type, output } of model.lastCall.request.input) {
  if (type === 'function_call_result') console.log(`The model reads: ${JSON.stringify(output.text ?? output)}`)
}
await guard.close()
