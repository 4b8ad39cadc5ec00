// Installs the real coding agents, the agent SDKs and the Node that they need into a cache in the temp folder.

import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { cached, run } from '../../bench/setup/cache.js'
import { ROOT } from '../support/index.js'

const NODE = 'node@24.16.0'
const AGENTS = ['@anthropic-ai/claude-code@2.1.358', '@openai/codex@0.177.3', '@google/gemini-cli@0.72.0', 'opencode-ai@1.19.5']

/** Returns the folder of their commands. */
function install(name: string, pins: string[]) {
  const folder = cached(name, pins, (cwd) => {
    writeFileSync(join(cwd, 'package.json'), '{ "private": true }\n')
    run('npm', ['install', '--prefix', cwd, '--no-audit', '--ignore-scripts', ...pins], { cwd })
  })
  return join(folder, 'node_modules')
}

/** The path of each agent's program, and of Node's. Install scripts would run the agents, so the binaries are named here. */
export function installAgents() {
  const system = `linux-${process.arch}`
  const modules = install('agents', [NODE.replace('@', `-${system}@`), ...AGENTS])
  return {
    node: join(modules, `node-${system}/bin/node`),
    claude: join(modules, `@anthropic-ai/claude-code-${system}/claude`),
    codex: join(modules, '.bin/codex'),
    gemini: join(modules, '.bin/gemini'),
    opencode: join(modules, `opencode-${system}/bin/opencode`),
  }
}

/** A `node_modules` with what the examples in examples/agent-sdks need besides cofferdam, and a Node that runs them. */
export function installSdks() {
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'examples/agent-sdks/package.json'), 'utf8'))
  const pins = Object.entries(dependencies).filter(([name]) => name !== 'cofferdam').map((pin) => pin.join('@'))
  const node = `node-${process.platform}-${process.arch}`
  const modules = install('agent-sdks', [NODE.replace('node', node), ...pins])
  return { modules, node: join(modules, node, 'bin/node') }
}
