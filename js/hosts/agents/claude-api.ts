// The part of Claude Code's interface for plugins that cofferdam uses, as of 2.1.358.

export interface Engine {
  session: { id(): Promise<string>; cwd(): Promise<string> }
  env: { set(name: string, value: string): Promise<void> }
  http: { fetch(url: string, init: object): Promise<{ status: number; text: string }> }
  process: { run(argv: string[], init?: { stdin: string }): Promise<{ exitCode: number; stdout: string; stderr: string }> }
  ui: { ask(question: string, init: { header: string; options: string[] }): Promise<string>; toast(text: string): void }
}

export interface Block {
  text?: string
  content?: string | Block[]
}

/** One entry of a conversation, and the `door` that it came in by. */
export interface Row {
  door: string
  message: { name?: string; content: Block[] }
}

export interface ToolResult {
  deny?: string
  result?: unknown
  /** What the model reads. */
  text?: string
  isError?: true
  /** Notes for the model, after the result. */
  context?: string[]
}

/** For each event, what a hook gets and what it returns. */
interface Events {
  'session.start': [object, unknown]
  'session.append': [Row, unknown]
  'prompt.submit': [{ text: string; origin?: { kind: string } }, unknown]
  'prompt.section': [object, { text: string | null }]
  'tool.call': [{ tool: string; tool_use_id?: string; [argument: string]: unknown }, ToolResult]
}

type Hook<Name extends keyof Events> = (
  $: Engine,
  event: Events[Name][0],
  next: ((event: Events[Name][0]) => Promise<Events[Name][1]>) & { called: boolean },
) => Events[Name][1] | Promise<Events[Name][1]>

/** Adds a hook. One that throws is skipped, unless it has a `catch`. */
export type On = <Name extends keyof Events>(name: Name, hook: Hook<Name>) => { catch(handler: Hook<Name>): void }
