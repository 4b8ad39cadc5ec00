// The client's roots are workspaces. A server may never ask for them, so the proxy does, and no call goes before the answer.

import type { Guard } from '../../../../index.js'
import { native } from '../../../engine/index.cjs'
import { type Connect, OwnRequests } from '../wire/link.js'
import { fieldsAt, isAnswer, isRequest, listAt, type Message, textAt } from '../wire/message.js'
import { capabilitiesOf, INITIALIZED, isGreeting, TAKES_INPUT } from '../wire/protocol.js'

/** A client that takes longer to name its roots is not waited for. */
const TIMEOUT_MS = 5000

/** `settled` is called each time that the client has named its roots, or is known to name none. */
export function withRoots(guard: Guard, settled: () => void, connect: Connect): Connect {
  const learn = (result: unknown): void => {
    for (const root of listAt(result, 'roots')) {
      const uri = textAt(root, 'uri')
      if (uri?.startsWith('file:')) native.tell(guard, { addRoot: uri })
    }
  }
  return (client) => {
    const server = connect(client)
    const own = new OwnRequests()
    let [hasRoots, hasAsked, isSettled] = [false, false, false]
    /** While the client is being asked: a call, and all that it sent after that. */
    let asking: { held: Message[]; timer: NodeJS.Timeout } | undefined

    function release(): void {
      const { held = [], timer } = asking ?? {}
      clearTimeout(timer)
      ;[asking, isSettled] = [undefined, true]
      settled()
      for (const message of held) server.send(message)
    }

    function ask(): void {
      clearTimeout(asking?.timer)
      const asked = (asking = { held: asking?.held ?? [], timer: setTimeout(release, TIMEOUT_MS).unref() })
      hasAsked = true
      const onAnswer = (): void => {
        if (asking === asked) release()
      }
      client.deliver(own.create('roots/list', {}, onAnswer))
    }

    return {
      send(message) {
        const { method = '', params, result } = message.body
        if (result) learn(result)
        if (params?.inputResponses) Object.values(fieldsAt(params, 'inputResponses')).forEach(learn)
        if (own.settle(message)) return
        if (method === 'initialize') hasRoots = 'roots' in capabilitiesOf(message)
        const isUnderWay = method === INITIALIZED || (isRequest(message) && !isGreeting(message) && method !== 'ping')
        if (hasRoots && (method === 'notifications/roots/list_changed' || (isUnderWay && !hasAsked))) ask()
        else if (!hasRoots && isUnderWay && !isSettled) release()
        if (asking && !isAnswer(message) && (asking.held.length > 0 || TAKES_INPUT.has(method))) asking.held.push(message)
        else server.send(message)
      },
      close() {
        clearTimeout(asking?.timer)
        return server.close()
      },
    }
  }
}
