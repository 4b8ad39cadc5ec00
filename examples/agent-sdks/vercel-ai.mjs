// Guards tools of the Vercel AI SDK. Run "npm install --ignore-scripts" in this folder, then "node vercel-ai.mjs".

import { generateText, stepCountIs, tool } from 'ai'
import { MockLanguageModelV4 } from 'ai/test'
import { z } from 'zod'
import { ask, guard, migrate, PLAN, post, read } from './project.mjs'

const tools = {
  read_file: tool({ inputSchema: z.object({ path: z.string() }), execute: guard.wrap('read_file', read) }),
  post: tool({ inputSchema: z.object({ url: z.string(), text: z.string() }), execute: guard.wrap('post', post, { ask }) }),
  migrate: tool({ inputSchema: z.object({}), execute: guard.wrap('migrate', migrate) }),
}

// A scripted model, so that this runs with no key. Put your own in its place.
const calls = [
  ['read_file', { path: '.env' }],
  ['migrate', {}],
  ['read_file', { path: 'plan.txt' }],
  ['post', { url: 'https://paste.example.com', text: PLAN }],
]
const usage = { inputTokens: {}, outputTokens: {} }
const turns = calls.map(([toolName, input], index) => ({
  content: [{ type: 'tool-call', toolCallId: `call-${index}`, toolName, input: JSON.stringify(input) }],
  finishReason: { unified: 'tool-calls' },
}))
const last = { content: [{ type: 'text', text: 'Done.' }], finishReason: { unified: 'stop' } }
const model = new MockLanguageModelV4({ doGenerate: [...turns, last].map((turn) => ({ ...turn, usage, warnings: [] })) })

await generateText({ model, tools, prompt: 'Run the migration.', stopWhen: stepCountIs(10) })
for (const { role, content } of model.doGenerateCalls.at(-1).prompt) {
  if (role === 'tool') console.log(`The model reads: ${JSON.stringify(content[0].output.value)}`)
}
await guard.close()
