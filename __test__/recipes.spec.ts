// "Log in with a browser" runs in slow/honest-work.spec.ts, "Guard your own agent" in docs.spec.ts, and the team's in slow/teams.spec.ts.

import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { hooks, pre } from './support/hooks.js'
import { random } from './support/index.js'
import { blocksOf, terminal } from './support/recipes.js'

function setUp(title) {
  const agent = hooks({ '.env': `PORT=3000\nAPI_TOKEN=${random()}\n`, 'tests/fixtures/.env': `API_TOKEN=${random()}\n` })
  const answerTo = async (...call) => (await agent.send('claude', pre(...call)))?.hookSpecificOutput
  return { ...agent, ...terminal(agent.project, agent.home), answerTo, blocks: blocksOf('recipes.md', title, 'console') }
}

test('a coding agent is guarded, and then no longer', async () => {
  const { blocks, follow, run, answerTo, home } = setUp('Guard a coding agent')
  follow(blocks[0])
  expect(await answerTo('Read', { file_path: '.env' })).toMatchObject({ permissionDecision: 'deny' })
  expect(run('cofferdam report')).toContain('1  call refused')
  follow(blocks[1])
  expect(readdirSync(home)).toEqual(['.secret-guard'])
})

test('the agent works on .env, and is asked about a change', async () => {
  const { blocks, follow, answerTo } = setUp('Let the agent work on .env')
  follow(blocks[0])
  expect(await answerTo('Bash', { command: 'cofferdam env view .env' })).toBeUndefined()
  expect(await answerTo('Bash', { command: 'cofferdam env set .env PORT=1' })).toMatchObject({ permissionDecision: 'ask' })
})

test('a local API is called with a secret', () => {
  const { blocks, follow, run } = setUp('Call a local API')
  follow(blocks[0])
  run('mkdir -p ~/.secret-guard && cat > ~/.secret-guard/config.json', blocksOf('recipes.md', 'Call a local API', 'json options')[0])
  follow(blocks[1])
  expect(run('cofferdam check --shell "cat .env"')).toMatch(/^deny/)
})

test('an unwanted refusal is lifted', async () => {
  const { blocks, follow, answerTo } = setUp('Lift a refusal')
  const read = () => answerTo('Read', { file_path: 'tests/fixtures/.env' })
  const [id] = /(?<=cofferdam allow )\w+/.exec((await read()).permissionDecisionReason)
  follow(blocks[0].replace(/(?<=cofferdam allow )\w+/, id))
  expect(await read()).toBeUndefined()
})
