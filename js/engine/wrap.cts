// `guard.wrap`: the host for one tool function.

import type { Answer, Call, Guard, WrapOptions } from '../../binding.cjs'
import type { Driver } from './driver.cjs'
import { Output } from './output.cjs'

export type Run = (args: unknown, ...rest: unknown[]) => unknown

export function wrap(guard: Guard, driver: Driver, tool: string, run: Run, options: WrapOptions = {}): Run {
  const { server, cwd, session, ask, ...unknown } = options
  if (typeof tool !== 'string' || typeof run !== 'function') throw new TypeError("wrap takes a tool's name and its function")
  const [wrong] = ask === undefined || typeof ask === 'function' ? Object.keys(unknown) : ['ask']
  if (wrong) throw failure('ERR_COFFERDAM_CONFIG', `${wrong}: wrap takes server, cwd, session and the function ask`)

  /** The arguments to run `call` with. Throws if it may not run. */
  async function admit(call: Call): Promise<unknown> {
    const { verdict } = await driver.judge(call, undefined, true)
    let answer: Answer = verdict.action === 'allow' ? 'once' : 'nobody'
    if (verdict.action === 'ask') {
      try {
        if (ask) answer = answerOf(await ask(verdict.question))
      } finally {
        driver.answer(verdict.id, answer)
      }
    }
    if (answer === 'no' || answer === 'nobody') throw Object.assign(failure('ERR_COFFERDAM_REFUSED', verdict.reason), { rule: verdict.rule })
    return verdict.args ?? call.args
  }

  async function guarded(this: unknown, args: unknown, ...rest: unknown[]): Promise<unknown> {
    const call = { server, cwd, session, tool, args, takesEdits: true }
    const [admitted, output] = [await admit(call), new Output(guard, driver, call)]
    let result: unknown
    try {
      result = await run.call(this, admitted, ...rest)
    } catch (error) {
      throw await output.error(error)
    }
    return output.result(result)
  }

  if (Object.prototype.toString.call(run) !== '[object AsyncGeneratorFunction]') return guarded
  // A framework tells a streaming tool by what it returns at once.
  return async function* (this: unknown, args, ...rest) {
    return yield* (await guarded.call(this, args, ...rest)) as AsyncGenerator
  }
}

function answerOf(reply: unknown): Answer {
  return reply === true ? 'session' : reply === 'once' || reply === 'session' ? reply : 'no'
}

function failure(code: string, message: string | undefined): Error {
  return Object.assign(new Error(message), { code })
}
