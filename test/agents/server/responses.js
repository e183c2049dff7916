function commandFor({ run, read, write, content }) {
  if (read) return `head -5 '${read}'`;
  return write ? `printf %s '${content}' > '${write}'` : run;
}

function itemFor(reply, id) {
  const cmd = commandFor(reply);
  if (cmd)
    return { type: 'function_call', call_id: `call_${id}`, name: 'exec_command', arguments: JSON.stringify({ cmd }) };
  const text = reply.say ?? JSON.stringify(reply.answer);
  return { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text }] };
}

export const responses = {
  serves: (path) => path === '/v1/responses',

  read: ({ model, input, text }) => ({
    model,
    hasSchema: text?.format?.type === 'json_schema',
    history: input.flatMap((item) => {
      if (item.type === 'function_call_output') return { role: 'tool', text: JSON.stringify(item.output) };
      if (item.type === 'function_call') return { role: 'assistant', text: '' };
      return item.type === 'message' ? item.content.map(({ text = '' }) => ({ role: item.role, text })) : [];
    }),
  }),

  refusal: (_, message) => ({ error: { message } }),

  events: (reply, id) => [
    { type: 'response.created', response: { id: `resp_${id}` } },
    { type: 'response.output_item.done', item: itemFor(reply, id) },
    {
      type: 'response.completed',
      response: { id: `resp_${id}`, usage: { input_tokens: 100, output_tokens: 20, total_tokens: 120 } },
    },
  ],
};
