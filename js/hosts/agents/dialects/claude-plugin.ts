// The resident guard's end of the Claude Code plugin, whose own end is ../claude-plugin.ts.
// `init` copies that file, so every later version must go on understanding these events.

import { join } from 'node:path'
import type { Answer } from '../../../engine/index.cjs'
import { ENTRANCE, FOLDER, IS_WINDOWS } from '../address.cjs'
import type { Conversation } from '../conversation.js'
import { maskResult } from './claude.js'
import { commonCall, commonPlace, type Dialect, type Event, optional, required } from './dialect.js'

/** "always" is missing: any program of the user's can reach the socket, so nothing is saved at its word. */
const ANSWERS: Answer[] = ['once', 'session', 'no']

export const claudePlugin: Dialect = {
  // The plugin adds a random part to each session's name, and keeps that in Claude Code's memory.
  agent: { name: 'claude', profile: {}, trustsPrompts: true },
  placeOf: commonPlace,

  async answer(event, conversation) {
    return { socket: IS_WINDOWS ? undefined : join(FOLDER, ENTRANCE), ...(await answerTo(event, conversation)) }
  },
}

async function answerTo(event: Event, conversation: Conversation): Promise<object | void> {
  switch (event.type) {
    case 'start':
      return
    case 'prompt':
      return conversation.typed(optional(event, 'text') ?? '')
    case 'call':
      return conversation.before(commonCall(event))
    case 'answer':
      return conversation.answer(required(event, 'id'), ANSWERS.find((it) => it === event.answer) ?? 'nobody')
    case 'result': {
      const { result, changed, summary } = event.hasFailed
        ? await conversation.after(commonCall(event), event.result, true)
        : await maskResult(conversation, commonCall(event), event.result)
      return { result: changed ? result : undefined, summary }
    }
    case 'texts': {
      const source = required(event, 'source')
      const mask = (text: string): string | Promise<string> =>
        source === 'file' ? conversation.attached(text) : conversation.beside(source, text)
      return { texts: await Promise.all((event.texts as string[]).map(mask)) }
    }
    default:
      throw new Error('the plugin is newer than the resident guard; run "cofferdam init" again')
  }
}
