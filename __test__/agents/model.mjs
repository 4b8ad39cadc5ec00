// A scripted model on a Unix socket, which records all that it is sent.

import { once } from 'node:events'
import { createServer } from 'node:http'
import { resolve } from 'node:path'
import { AGENTS } from './programs.mjs'

/**
 * `steps` are the model's turns by name: `{ read }`, `{ shell }`, `{ write: [path, text] }`, `{ tool, args }`, or a function
 * that gives one of those from what was seen so far. `childSteps` are those of a subagent whose task says SUBTASK.
 */
export async function startModel({ agent, socket, cwd, steps, childSteps = {} }) {
  const { wire, route = (call) => call, ...basic } = AGENTS[agent]
  const left = { main: Object.entries(steps), child: Object.entries(childSteps) }
  const [names, saw, requests] = [new Map(), {}, []]

  function callFor(name, step, offered) {
    const plain =
      (step.read && basic.read(resolve(cwd, step.read))) ||
      (step.shell && basic.shell(step.shell)) ||
      (step.write && basic.write(resolve(cwd, step.write[0]), step.write[1]))
    const [tool, args] = plain ? route(plain, offered) : [step.tool, step.args]
    const id = `call_${names.size + 1}`
    names.set(id, name)
    return { id, tool, args }
  }

  function answer(body, url) {
    for (const [id, text] of wire.results(body)) saw[names.get(id)] ??= text
    // A request without tools is for something else, such as the session's title.
    if (wire.tools(body).length === 0) return wire.reply([], 'ok', body, url)
    const isTask = (part) => /SUBTASK/.test(part.text ?? part.encrypted_content ?? part)
    const isChild = wire.history(body).some((it) => (it.role === 'user' || it.type === 'agent_message') && [it.content ?? it.parts].flat().some(isTask))
    const [name, step] = left[isChild ? 'child' : 'main'].shift() ?? []
    if (!step) return wire.reply([], 'All finished.', body, url)
    return wire.reply([callFor(name, typeof step === 'function' ? step(saw) : step, wire.tools(body))], '', body, url)
  }

  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString()
    requests.push(body)
    if (request.method !== 'POST' || !wire.turn.test(request.url)) return response.writeHead(404).end('{}')
    const text = answer(JSON.parse(body), request.url)
    response.writeHead(200, { 'content-type': text[0] === '{' ? 'application/json' : 'text/event-stream' }).end(text)
  })
  await once(server.listen(socket), 'listening')
  return { saw, sent: () => requests.join('\n'), close: () => server.close().closeAllConnections() }
}
