// Where the resident guard listens, and which installation this is. Every hook loads this, so it loads next to nothing.

import fs = require('node:fs')

export const IS_WINDOWS = process.platform === 'win32'
/** The folder of the resident guard's socket. Only the user may enter it. */
export const FOLDER = `${(!IS_WINDOWS && process.env.HOME) || require('node:os').homedir()}/.secret-guard/run`
/** The socket. On Windows it is a file that holds a pipe's name, which is random so that no other user takes it first. */
export const ENTRANCE = 'cofferdam.sock'
/** This folder exists while a hook is starting the resident guard. */
export const STARTING = 'starting'

/** What to connect to from within `FOLDER`. A socket's whole path may be no longer than about 100 bytes. */
export function address(): string {
  return IS_WINDOWS ? fs.readFileSync(ENTRANCE, 'utf8') : ENTRANCE
}

/** Orders installations: the numbers of the version, and then when it was built or installed. */
export function edition(): number[] {
  const { version } = JSON.parse(fs.readFileSync(`${__dirname}/../../../package.json`, 'utf8')) as { version: string }
  return [...version.split('.', 3).map((number) => parseInt(number)), fs.statSync(__filename).mtimeMs]
}

/** The first line of a request. The agent's event follows it. */
export interface Envelope {
  agent: string
  edition?: number[]
  /** The agent's environment, whose secrets are to be known. */
  variables?: Record<string, string | undefined>
}

/** The HTTP status with which the resident guard makes way for a newer one. */
export const GIVES_WAY = 410
