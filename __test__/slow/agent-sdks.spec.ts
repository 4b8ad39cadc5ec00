// Runs the examples for `guard.wrap` on the real SDKs.

import { execFileSync } from 'node:child_process'
import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { installSdks } from '../agents/install.js'
import { environment, ROOT, scratch } from '../support/index.js'

test.each(['vercel-ai.mjs', 'openai-agents.mjs'])('%s', { timeout: 600_000 }, (example) => {
  const [{ modules, node }, folder] = [installSdks(), scratch()]
  for (const name of [example, 'project.mjs']) cpSync(join(ROOT, 'examples/agent-sdks', name), join(folder, name))
  mkdirSync(join(folder, 'node_modules'))
  for (const name of readdirSync(modules)) symlinkSync(join(modules, name), join(folder, 'node_modules', name))
  symlinkSync(ROOT, join(folder, 'node_modules/cofferdam'))
  const lines = execFileSync(node, [example], { cwd: folder, env: environment(), encoding: 'utf8' }).trim().split('\n')
  expect(lines).toEqual([
    expect.stringMatching(/^The user is asked: .*paste\.example\.com/),
    expect.stringMatching(/^The model reads: .*rule env-file/),
    expect.stringMatching(/^The model reads: .*could not log in with \[redacted:/),
    expect.stringMatching(/^The model reads: "We will close/),
    expect.stringMatching(/^The model reads: .*rule private-text/),
  ])
})
