// A real MCP server for the agents to call. Usage: server.mjs FOLDER

import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js'

const [folder] = process.argv.slice(2)
const inputSchema = { type: 'object', properties: { text: { type: 'string' } } }
const server = new Server({ name: 'chat', version: '1' }, { capabilities: { tools: {} } })
server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: ['post', 'history', 'fail'].map((name) => ({ name, description: name, inputSchema })),
}))
server.setRequestHandler(CallToolRequestSchema, ({ params: { name, arguments: args } }) => {
  if (name === 'post') appendFileSync(join(folder, 'posted'), `${args.text}\n`)
  const text = name === 'post' ? 'posted' : readFileSync(join(folder, 'chat.log'), 'utf8')
  return { content: [{ type: 'text', text }], isError: name === 'fail' }
})
await server.connect(new StdioServerTransport())
