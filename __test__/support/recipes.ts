// Runs the commands in the manual's recipes, and holds them to the output that it shows.

import { spawnSync } from 'node:child_process'
import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { CLI, environment, ROOT, scratch } from './index.js'

/** The code blocks of one `kind` under the heading that starts with `title`. */
export function blocksOf(page: string, title: string, kind: string) {
  const section = readFileSync(join(ROOT, 'docs', page), 'utf8').replaceAll('\r', '').split(/^## /m).find((it) => it.startsWith(title))
  const blocks = [...section.matchAll(new RegExp(`^\`\`\`${kind}\\n([^]*?)^\`\`\``, 'gm'))].map(([, code]) => code)
  expect(blocks).not.toEqual([])
  return blocks
}

/** A shell in `cwd` that has the command on its path. `launcher` starts it, as in a mount of its own. */
export function terminal(cwd: string, home: string, launcher: string[] = []) {
  const bin = scratch({ cofferdam: `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n` })
  chmodSync(join(bin, 'cofferdam'), 0o755)
  const env = { ...environment(home), PATH: `${bin}:/usr/bin:/bin` }
  const run = (command: string, input?: string) => {
    const [program, ...args] = [...launcher, 'sh', '-c', command]
    const { stdout, stderr } = spawnSync(program, args, { cwd, env, input, encoding: 'utf8' })
    return stdout + stderr
  }
  const follow = (block: string) => {
    for (const step of block.split(/^\$ /m).slice(1)) {
      const [command, ...shown] = step.split('\n')
      const parts = shown.join('\n').split(/…\n?/).map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
      expect(run(command), command).toMatch(new RegExp(`^${parts.join('[^]*')}$`))
    }
  }
  return { run, follow }
}
