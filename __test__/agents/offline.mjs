// Runs a program in a network namespace of its own, where loopback's port 8080 leads to the scripted model's socket.
// Usage: unshare -n node offline.mjs SOCKET PROGRAM ARGS...

import { execFileSync, spawn } from 'node:child_process'
import { connect, createServer } from 'node:net'
import { pipeline } from 'node:stream'

const [socket, program, ...args] = process.argv.slice(2)
execFileSync('ip', ['link', 'set', 'lo', 'up'], { env: { PATH: '/usr/sbin:/sbin:/usr/bin:/bin' } })
createServer((client) => pipeline(client, connect(socket), client, () => {})).listen(8080, '127.0.0.1', () =>
  spawn(program, args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1)),
)
