// The model providers' wire formats, as far as a scripted model needs them.

const flat = (c) => typeof c === 'string' ? c : Array.isArray(c) ? c.map((p) => p.text ?? JSON.stringify(p)).join('\n') : JSON.stringify(c)
const sse = (events) => events.map((e) => `${e.type ? `event: ${e.type}\n` : ''}data: ${JSON.stringify(e)}\n\n`).join('')

// Each wire format: which URLs are model turns, where tools, history and results are, and how to answer.
export const anthropic = {
  turn: /\/messages(\?|$)/,
  tools: (b) => b.tools ?? [],
  history: (b) => b.messages,
  results: (b) => b.messages.flatMap((m) => m.content).filter((p) => p.type === 'tool_result').map((p) => [p.tool_use_id, flat(p.content)]),
  reply: (calls, text, b) => sse([
    { type: 'message_start', message: { id: `msg_${calls[0]?.id ?? Date.now()}`, type: 'message', role: 'assistant', model: b.model, content: [], usage: { input_tokens: 1, output_tokens: 1 } } },
    ...(calls.length ? calls.map((c) => [{ type: 'tool_use', id: c.id, name: c.tool, input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(c.args) }])
      : [[{ type: 'text', text: '' }, { type: 'text_delta', text }]]).flatMap(([content_block, delta], index) => [
      { type: 'content_block_start', index, content_block }, { type: 'content_block_delta', index, delta }, { type: 'content_block_stop', index }]),
    { type: 'message_delta', delta: { stop_reason: calls.length ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 1 } },
    { type: 'message_stop' }]),
}
export const responses = {
  turn: /\/responses$/,
  tools: (b) => b.tools ?? b.input?.flatMap((i) => i.tools ?? []) ?? [],
  history: (b) => b.input,
  results: (b) => b.input.filter((i) => i.type?.endsWith('_output')).map((i) => [i.call_id, flat(i.output ?? i.tools)]),
  reply: (calls, text) => sse([
    { type: 'response.created', response: { id: 'resp' } },
    ...(calls.length ? calls.map((c) => typeof c.args === 'string' // a string is a free-form tool's input
      ? { type: 'custom_tool_call', call_id: c.id, name: c.tool, namespace: c.namespace, input: c.args }
      : { type: 'function_call', call_id: c.id, name: c.tool, namespace: c.namespace, arguments: JSON.stringify(c.args) })
      : [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] }]).map((item) => ({ type: 'response.output_item.done', item })),
    { type: 'response.completed', response: { id: 'resp', usage: { input_tokens: 1, output_tokens: 1, total_tokens: 2 } } }]),
}
export const google = {
  turn: /:(streamG|g)enerateContent/,
  tools: (b) => (b.tools ?? []).flatMap((t) => t.functionDeclarations ?? []),
  history: (b) => b.contents,
  results: (b) => b.contents.flatMap((c) => c.parts ?? []).flatMap(({ functionResponse: f }) => f ? [[f.id?.match(/call_\d+/)?.[0], flat(f.response.output ?? f.response)]] : []),
  reply(calls, text, b, url) {
    const parts = calls.length ? calls.map((c) => ({ functionCall: { id: c.id, name: c.tool, args: c.args } })) : [{ text }]
    const out = { candidates: [{ index: 0, content: { role: 'model', parts }, finishReason: 'STOP' }], usageMetadata: { promptTokenCount: 1, totalTokenCount: 2 } }
    return url.includes('stream') ? sse([out]) : JSON.stringify(out)
  },
}
