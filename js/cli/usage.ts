import { parseArgs, type ParseArgsConfig } from 'node:util'

const HELP = {
  init: `\
  init [PATH...]                     guard the coding agents on this machine, and the servers in MCP clients'
                                     configurations; with PATH, only the servers in that file or project
      --agent NAME   only this agent, found or not: claude, codex, gemini, opencode, cursor or copilot
      -y, --yes      change the files without asking
      --undo         take the guard away again
`,
  status: `\
  status                             which agents and servers are guarded, what stays open in each, and when the
                                     guard last saw a call; exits with 1 if one is not guarded
      --json         print it as JSON
`,
  report: `\
  report [FOLDER|FILE...]            what was refused, asked and masked; default: the journals in
                                     ./.secret-guard/logs and ~/.secret-guard/logs
      --since TIME   only events from then on: a date, an ISO 8601 time, or so long ago, as in 12h or 7d
      --until TIME   only events before then
      --project DIR  only events in this project: its path, or its folder's name
      --json         print it as JSON
      --html [FILE]  write it as one page; default: cofferdam-report.html
`,
  allow: `\
  allow ID                           show the setting or the changed tool that was offered, and save it; guards that
                                     are running take it up at once
      -y, --yes      save it without asking
`,
  env: `\
  env view FILE                      a dotenv file with its plain settings shown, and all else masked
  env set FILE KEY=VALUE             set one variable, and keep the rest of the file as it is
  env set FILE KEY --generate        set it to a new random secret, which is not shown
`,
  check: `\
  check [options] [PATH...]          say which paths are protected, and by which rule
      --shell CMD    explain the verdict on a shell command, without running it
      --settings     show which layer of settings sets what, and what is ignored
      --self-test    prove that this installation guards under your settings, with fake secrets
      --config FILE  your options; default: ~/.secret-guard/config.json. With nothing to check, vet that file
      --as LAYER     take FILE for the system's or the project's, to try it before it is rolled out
      --root DIR     the workspace, where relative paths start; default: the current folder
      --rules FILE   more path rules: {"rules": [...], "allow": [...]}
      --json         print one JSON object a line
`,
  proxy: `\
  proxy [options] -- CMD [ARGS...]   guard the MCP server that CMD starts
  proxy [options] --url URL          guard the remote server at URL, and sign in to it if it asks
      --header NAME[:VALUE]
                     send this header; without VALUE, that of the variable NAME. May be repeated
      --client-id ID the OAuth client that you have registered; its secret is in COFFERDAM_CLIENT_SECRET
      --was FORM     written by init, so that its undo can give the entry back its form
  proxy [options] --config FILE      guard the servers in FILE; their tools are named <id>__<tool>
      --config FILE  the guard's options and, without CMD, the servers; default: ~/.secret-guard/config.json
      --root DIR     the workspace; default: the client's roots, the folders among ARGS, or the current one
      --rules FILE   more path rules, reloaded when the file changes
      --name NAME    what the server is called in messages; default: its command line or host
      --inspect      add the sg_* tools, which view and change dotenv files without showing secrets
      --http [HOST:]PORT
                     serve Streamable HTTP at /mcp instead of stdio; default host: 127.0.0.1. Any
                     other needs tokens: COFFERDAM_TOKENS=NAME:TOKEN,... or http.tokens in FILE
`,
  serve: `\
  serve                              an MCP server with the four canary tools alone; it reads CANARY_MCP_*
`,
  scrub: `\
  scrub                              mask standard input to standard output, as a stream
`,
}

/** The help for `command`, or for all if it is none of them. */
export function usage(command: string | undefined): string {
  const [, own] = Object.entries(HELP).find(([name]) => name === command) ?? []
  return `Usage: cofferdam <command> [options]

${own ?? Object.values(HELP).join('\n')}
  -h, --help         show this text
  -V, --version      show the version

Exit codes: 0 done; 1 something was refused, failed or was not done; 2 wrong usage or settings.
${own === undefined || command === 'proxy' ? "proxy ends with its server's code, or 127 if the server could not be started.\n" : ''}`
}

/** The command line is wrong. */
export class UsageError extends Error {}

type Options = NonNullable<ParseArgsConfig['options']>
type Parsed<T extends Options> = ReturnType<typeof parseArgs<{ options: T; allowPositionals: true }>>

export function parse<T extends Options>(args: string[], options: T): Parsed<T> {
  try {
    return parseArgs({ args, options, allowPositionals: true })
  } catch (error) {
    throw new UsageError((error as Error).message)
  }
}
