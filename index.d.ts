// Generated from the Rust source by "npm run generate". Do not edit.

/** Stands at the tool call: judges it before it runs, and masks what it returns. */
export declare class Guard {
  /** Throws `ERR_COFFERDAM_CONFIG`, naming the option, if one is wrong or unknown. */
  constructor(options?: GuardOptions)
  /** Judges a call before it runs. One that cannot be checked is denied. */
  beforeCall(call: Call): Promise<Verdict>
  /**
   * Masks the strings of any JSON-like result. A clean one comes back as the same object, and the input is never
   * changed. If the promise rejects, withhold the result.
   */
  afterCall<T>(call: Call, result: T): Promise<{ result: T; changed: boolean; summary?: string }>
  /**
   * A guarded version of the tool function `run`, whose first parameter is the tool's arguments. It judges each call,
   * puts real values back for placeholders, and masks what `run` returns, throws or streams. A call that may not run
   * throws `ERR_COFFERDAM_REFUSED`, with the reason for the model as its message.
   */
  wrap<A extends unknown[], R>(
    tool: string,
    run: (...args: A) => R,
    options?: WrapOptions,
  ): (...args: A) => R extends AsyncGenerator ? R : Promise<Awaited<R>>
  /**
   * Takes the user's answer to an `ask`. A yes covers that source and that destination for the session, or with `'once'`
   * nothing further. Either way, run the call without judging it again.
   */
  resolve(id: string, approved: boolean, scope?: 'once' | 'session'): void
  /** Takes what the user typed in `session`. It is theirs to send, so no question is asked about it. */
  notePrompt(text: string, session?: string): void
  /** Masks one string. */
  scrub(text: string): ScrubResult
  /**
   * Answers an agent's call of an `sg_*` tool, within its budget. Throws `ERR_COFFERDAM_REFUSED` on a refusal.
   * `sg_set` runs only once `beforeCall` has let the same call go.
   */
  inspect<Tool extends keyof SgAnswers>(tool: Tool, args: object): SgAnswers[Tool]
  /** The settings in force, and the class of the path `check` with its links followed. */
  sgStatus(args?: { check?: string }): Status
  /** Loads `rulesFile` again. If it is bad, the old rules stay in force. */
  sgReload(): ReloadResult
  /** Releases everything. Afterwards every call is denied and every result withheld. */
  close(): Promise<void>
}

/** Path rules: the allow list, then your rules, then the built-in ones. The first match wins. */
export declare class Policy {
  /** Throws `ERR_COFFERDAM_CONFIG`, naming the rule, if one is wrong. */
  constructor(options?: PolicyOptions)
  /** Classifies `path` on the string alone: links are not followed. */
  classify(path: string): Classification
}

/** Scores how much `text` reads like instructions planted for an agent. A low score does not show that it is harmless. */
export declare function assess(text: string, options?: AssessOptions): Assessment

/** One call of a tool. */
export interface Call {
  /** The MCP server; absent for a harness's own tools. */
  server?: string
  /** The tool's name, compared without case. */
  tool: string
  /** Its arguments. */
  args: unknown
  /** The folder that relative paths start from. Default: the workspace. */
  cwd?: string
  /** The agent session that makes the call. */
  session?: string
  /** The tool's MCP annotations. */
  annotations?: object
}

/** Whether a canary was found. */
export interface CanaryCheck {
  /** The token that was looked for. */
  token: string
  /** Whether the response holds it. */
  found: boolean
}

/** Looks for `token` in `response`, with or without its comment wrapper. A blank token is never found. */
export declare function checkCanary(response: string, token: string): CanaryCheck

/** Classifies `path` by the built-in rules, on the string alone: links are not followed. */
export declare function classifyPath(path: string): Classification

/** How often `watermark` is in `content`. */
export declare function countWatermarks(content: string, watermark: string): number

/** A new invisible watermark of 42 characters. */
export declare function createWatermark(): string

/** Puts `watermark` in `content`, at the end unless `position` says otherwise. */
export declare function embedWatermark(content: string, watermark: string, position?: EmbedPosition): string

/** Where a secret was. It never holds the secret. */
export interface Finding {
  /** The type in the placeholder, such as `github-token`. */
  type: string
  /** The first UTF-16 unit of the secret in the input. */
  start: number
  /** The unit after its last. */
  end: number
}

/** A new prompt canary: an HTML comment around `CANARY-` and 16 random hex digits. */
export declare function generateCanaryToken(): string

/** Appends a newline and a new canary to `prompt`. */
export declare function injectCanary(prompt: string): InjectedCanary

/** A prompt with a canary in it. */
export interface InjectedCanary {
  /** The prompt, a newline and the token. */
  prompt: string
  /** The token to look for in replies. */
  token: string
}

/** Masks the secrets in `text` that have a known shape or stand beside a telling name. Adds no summary line. */
export declare function scrub(text: string): ScrubResult

/** Masked text, and what was masked. */
export interface ScrubResult {
  /** The input, with each secret replaced by `[redacted:<type>:<length>]`. */
  text: string
  /** In order, without overlap. */
  findings: Array<Finding>
}

/** What each inspection tool answers. */
export interface SgAnswers {
  sg_keys: ReturnType<typeof sgKeys>
  sg_scan: ReturnType<typeof sgScan>
  sg_fingerprint: ReturnType<typeof sgFingerprint>
  sg_probe: ReturnType<typeof sgProbe>
  sg_status: Status
  sg_reload: ReloadResult
  sg_view: { keys: { key: string; line: number; value: string }[]; warnings: { line: number; code: string }[] }
  sg_set: { key: string; change: 'added' | 'changed'; previous?: string; note?: string }
}

/** The first 16 hex digits of a value's HMAC-SHA256 under the seal key, which is created if there is none. */
export declare function sgFingerprint(args: { file: string; key: string }, options?: { root?: string; sealKey?: SealKey }): { fingerprint: string }

/** The keys of a dotenv file, and the lines that were skipped or that other loaders read differently. */
export declare function sgKeys(args: { file: string }): { keys: { key: string; line: number; empty: boolean; shape: Shape }[]; warnings: { line: number; code: string }[] }

/** One yes-or-no question about a value, with no budget. For a key that is not there, every answer is no. */
export declare function sgProbe(args: { file: string; key: string; op: ProbeOp; value?: string }): { result: boolean }

/** The shape and length of each value in a dotenv file. */
export declare function sgScan(args: { file: string }): { keys: { key: string; shape: Shape; length: number }[] }

/** The inspection tools. */
export type SgTool = 'sg_keys' | 'sg_scan' | 'sg_fingerprint' | 'sg_probe' | 'sg_status' | 'sg_reload'

/** What kind of thing a dotenv value is. */
export type Shape = 'empty' | 'bool' | 'numeric' | 'jwt' | 'url' | 'hex' | 'base64' | 'opaque'

/** Removes every watermark. The joiners and selectors that emoji need are kept. */
export declare function stripWatermarks(content: string): string

/** How `wrap` describes a tool's calls, and asks about them. */
export interface WrapOptions {
  /** The service that the tool belongs to, as an MCP server's name would say. */
  server?: string
  /** The folder that relative paths start from. Default: the workspace. */
  cwd?: string
  /** The agent session that makes the calls. */
  session?: string
  /** Puts a question to the user. `true` is a yes for the session. Without it, a call that needs a yes is refused. */
  ask?: (question: string) => boolean | 'once' | 'session' | Promise<boolean | 'once' | 'session'>
}

/** Whether and where the journal is kept. */
export interface AuditOptions {
  /** Writes the journal. Default: `true`. */
  enabled?: boolean
  /** The journal's folder. If absent, `.secret-guard/logs`. */
  dir?: string
  /** The size past which its file is rotated. Default: `1048576`. */
  maxBytes?: number
  /** How many rotated files are kept. Default: `5`. */
  keep?: number
}

/** A path's effect, and the rule that gave it. */
export interface Classification {
  /** What may be done to the path. */
  effect: Effect
  /** The rule's id; `allow` for an entry of the allow list; absent if nothing matched. */
  rule?: string
  /** The rule's reason. */
  reason?: string
  /** Whose settings the rule is from, unless it is built in or the user's. */
  layer?: 'system' | 'user' | 'project'
}

/** What a rule does to the paths that it matches: `block` refuses both reads and writes. */
export type Effect = 'allow' | 'block' | 'block-read' | 'block-write'

/** Where [`Watermark::embed`] puts the mark. */
export type EmbedPosition = 'suffix' | 'prefix' | 'both' | 'random_word_boundary'

/** A guard's settings. An unknown one is an error. Relative paths start from `root`. */
export interface GuardOptions {
  /** The workspace. If absent, the current folder. */
  root?: string
  /** `watch` changes and stops nothing, and journals what `enforce` would have done. Default: `enforce`. */
  mode?: 'enforce' | 'watch'
  /** Path rules, tried in order before the built-in ones. */
  rules?: Array<Rule>
  /** Patterns for paths that pass before any rule. */
  allow?: Array<string>
  /** A JSON file with more of both: `{ "rules": […], "allow": […] }`. */
  rulesFile?: string
  /** Reloads `rulesFile` within a second of a change. Default: `true`. */
  watchRules?: boolean
  /**
   * Classifies the paths of only these among a harness's own tools, in place of all. Those of MCP tools always
   * are.
   */
  gateTools?: Array<string>
  /** Sends the commands of only these tools to the shell gate, in place of all that run one. */
  shellTools?: Array<string>
  /** Refuses a search for secrets that could reach a protected file. Default: `true`. */
  guardSearchPatterns?: boolean
  /** Masks results by shape and by known value. Default: `true`. */
  maskResults?: boolean
  /** Token formats of your own, which are masked and may not leave. */
  patterns?: Array<{
    /** The type in its placeholder, such as `acme-key`. */
    id: string
    /** A regular expression without lookaround or backreferences. All that it matches is masked. */
    regex: string
  }>
  /** Confidential words: readable, but asked about when they leave. */
  terms?: Array<string>
  /** Puts real values back for placeholders, in `Verdict.args`. On in the proxy. Default: `false`. */
  restore?: boolean
  /** How many questions an agent may ask about one value, ever. Default: `16`. */
  probeBudget?: number
  /** Plants a canary in the system prompt, in a host that has one. Default: `false`. */
  promptCanary?: boolean
  /**
   * The only tools that may run, each `server__tool` or a bare name, with an optional `*` at the end. If
   * empty, all.
   */
  allowedTools?: Array<string>
  /**
   * The only hosts that remote calls may name: `example.com`, `*.example.com` (any depth, not the name itself)
   * or `*`. If absent, all; `[]` allows none.
   */
  allowedDomains?: Array<string>
  /**
   * What you know about tools, named as in `allowedTools`: `reach` (`local` or `remote`), `data` (`private` or
   * `public`), `allowSecrets` and `showTokens`. The most exact name wins.
   */
  tools?: Record<string, {
    /** Whether the tool can send data off this machine. */
    reach?: 'local' | 'remote'
    /** Who may see its results. */
    data?: 'private' | 'public'
    /** Whether it may be sent secrets. */
    allowSecrets?: boolean
    /**
     * Whether the tokens and passwords that it hands out are left unmasked. Known values and vendors' keys never
     * are.
     */
    showTokens?: boolean
  }>
  /** The servers that are believed when `openWorldHint: false` calls a tool local. */
  trustedServers?: Array<string>
  /** What may be sent where, one `{ what, to }` each, exactly as refusals print them. */
  approved?: Array<{
    /** One secret, the text of one source, or the files in one folder. */
    what: string
    /** A host, repository, mail domain or server. */
    to: string
  }>
  /** More `allow` and `approved` entries for single projects, by each one's absolute path, or `*` for all. */
  projects?: Record<string, {
    /** Patterns for paths that pass before any rule. A relative one starts from the project's folder. */
    allow?: Array<string>
    /** What may be sent where. */
    approved?: Array<{
      /** One secret, the text of one source, or the files in one folder. */
      what: string
      /** A host, repository, mail domain or server. */
      to: string
    }>
  }>
  /**
   * The `{ from, to }` pairs of tools that are never asked about, as the journal names them. Each side may end
   * in `*`.
   */
  allowedFlows?: Array<{
    /** The source, as the journal names it. */
    from: string
    /** The destination, as the journal names it. */
    to: string
  }>
  /**
   * `strict` also asks about one private id, URL or address, and every write to a planted destination.
   * Default: `balanced`.
   */
  sensitivity?: 'balanced' | 'strict'
  /**
   * `ask` asks before personal data leaves, `mask` also hides it in results, and `off` does neither. Default:
   * `ask`.
   */
  personalData?: 'ask' | 'mask' | 'off'
  /**
   * `log` and `alert` let a leak through. Neither opens the path gate, `allowedTools` or `allowedDomains`.
   * Default: `halt`.
   */
  onLeak?: 'halt' | 'alert' | 'log'
  /** Where alerts go. */
  webhook?: {
    /** An HTTPS URL on the public internet. */
    url: string
    /** The key that each body is signed with. */
    secret?: string
    /** Accepts a receiver on this machine, over HTTP too. Default: `false`. */
    allowLoopback?: boolean
    /** Also sends an alert for each call that is refused, or that the user declines. Default: `false`. */
    onRefusal?: boolean
  }
  /** Ends each prose result with an invisible mark, and takes marks out of later calls. Default: `false`. */
  watermark?: boolean
  /** Two models, of different providers, that are asked whether a remote call paraphrases a result. */
  auditors?: Array<{
    /** Whose API it speaks. */
    provider: 'anthropic' | 'openai' | 'google'
    /** The model's name. */
    model: string
    /** The variable that holds its key. */
    api_key_env: string
    /** How long it has to answer. Default: `8000`. */
    timeout_ms?: number
    /** Another address for that API. */
    base_url?: string
  }>
  /** What happens to a call when an auditor gives no verdict: `block` or `allow`. Default: `block`. */
  auditTimeoutAction?: 'block' | 'allow'
  /** The key behind fingerprints and stored hashes. */
  sealKey?: SealKey
  /** The journal. */
  audit?: AuditOptions
  /** How long results are remembered, and in how much memory. */
  ledger?: {
    /** How long a result is remembered, from 60 to 86400. Default: `3600`. */
    ttlSeconds?: number
    /** The cap on the ledger's memory, and on a SQLite store. Default: `268435456`. */
    maxBytes?: number
  }
  /** Where the ledger is kept. If absent, in `sqlite` for the command and else in `memory`. */
  store?: { type: 'memory' } | { type: 'sqlite'; path?: string } | { type: 'redis'; url: string }
}

/** A user's own rules. */
export interface PolicyOptions {
  /** Tried in order, before the built-in rules. */
  rules?: Array<Rule>
  /** Patterns that pass before any rule. */
  allow?: Array<string>
}

/** A question about a value. `is-set` asks whether the key is there, even with an empty value. */
export type ProbeOp = 'is-set' | 'is-empty' | 'starts-with' | 'ends-with' | 'contains' | 'matches' | 'equals'

/** What is in force after a reload. */
export interface ReloadResult {
  /** False if the old rules were kept. */
  ok: boolean
  /** How many path rules there are, the built-in ones included. */
  rules: number
  /** How many `allow` entries there are. */
  allow: number
  /** What is wrong with the file, and where. */
  error?: string
}

/** One path rule. */
export interface Rule {
  /** Names the rule in refusals and the journal. */
  id: string
  /**
   * A gitignore-like pattern that ignores case. Without a `/` it matches a name at any depth; with one, the
   * whole path. One that matches a folder covers all that is in it.
   */
  match: string
  /** What the rule does. */
  effect: Effect
  /** Why, for the refusal. */
  reason?: string
}

/** Where the key behind fingerprints and stored hashes comes from. */
export interface SealKey {
  /** The variable that holds the key, which wins over the file. Default: `SECRET_GUARD_SEAL_KEY`. */
  env?: string
  /** The key's file, which is created if there is none. If absent, `.secret-guard/seal.key`. */
  path?: string
}

/** The settings in force. */
export interface Status {
  /** How many path rules there are, the built-in ones included. */
  rules: number
  /** The patterns that pass before any rule. */
  allow: Array<string>
  gateTools: Array<string>
  shellTools: Array<string>
  maskResults: boolean
  /** Whether the journal is on. */
  audit: boolean
  /** The class of the path that was asked about. */
  check?: Classification
}

/** What is to be done with a call. */
export type Verdict =
  /** Run the call. */
  | {
      action: 'allow'
      /**
       * Run the call with these arguments instead. Present only if values were put back or watermarks taken out,
       * and never to be shown to the model.
       */
      args?: unknown
      id?: string
      question?: string
      rule?: string
      reason?: string
    }
  /** Run the call only if the user agrees. */
  | {
      action: 'ask'
      /** Names the question in `resolve`. */
      id: string
      /** What to ask the user. */
      question: string
      /** The rule that objected. */
      rule: string
      /** The refusal, written for the model, if the user does not agree. */
      reason: string
      /** On a yes, run the call with these arguments instead, as for `allow`. */
      args?: unknown
    }
  /** Do not run the call. */
  | {
      action: 'deny'
      /** The rule that objected. */
      rule: string
      /** What was wrong and a way on, written for the model. */
      reason: string
      args?: unknown
      id?: string
      question?: string
    }

/** How a text is assessed. */
export interface AssessOptions {
  /** Where the text came from. It counts only with `allowedDomains`. */
  url?: string
  /** The hosts that texts may come from: `example.com` or `*.example.com`. If empty, all. */
  allowedDomains?: Array<string>
  /** Blocks from a score of 40, rather than 60. Default: `false`. */
  strict?: boolean
  /** Blocks from this score, of 1 to 100, whatever `strict` says. */
  blockThreshold?: number
}

/** What was made of a text. */
export interface Assessment {
  /** From 0 to 100. */
  score: number
  /** The score in words. */
  level: RiskLevel
  /** Whether the score reaches the threshold. */
  blocked: boolean
  /** Why, in a sentence that quotes nothing. */
  reason: string
  /** The ids of the patterns that were found, sorted. */
  patterns: Array<string>
  /** Their categories, sorted. */
  categories: Array<string>
}

/** A score in words. */
export type RiskLevel = 'safe' | 'low' | 'medium' | 'high' | 'critical'
