import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { anthropic } from './anthropic.js';
import { completions } from './completions.js';
import { google } from './google.js';
import { responses } from './responses.js';

const protocols = [anthropic, responses, google, completions];

/** What a reply reports unless its `usage` says otherwise. `cached` is a part of `input`. */
export const usual = { input: 100, cached: 0, output: 20 };

export const tokensPerReply = usual.input + usual.output;

const textsOf = (history, role) => history.filter((each) => each.role === role).map(({ text }) => text);

/**
 * `prompt` is what the user said last, `results` is what tools have answered since, and `earlier` is what the model
 * said before that prompt. Programs add reminders of their own in the user's name, which are no prompt.
 */
function turnOf(history) {
  const isPrompt = ({ role, text }) => role === 'user' && text !== '' && !text.startsWith('<system-reminder>');
  const start = history.findLastIndex(isPrompt);
  return {
    prompt: history[start]?.text ?? '',
    results: textsOf(history.slice(start), 'tool'),
    earlier: textsOf(history.slice(0, start), 'assistant').filter(Boolean),
  };
}

const frame = (event) =>
  `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`;

/**
 * A model service on loopback. `script` is given each request, and gives one of `{ say }`, `{ run }`, `{ read }`,
 * `{ write, content }`, `{ tool, input }`, `{ answer }` (to a schema) and `{ status, message, headers, error }`.
 */
export async function startModel(script) {
  const requests = [];
  const failures = [];

  async function serve(incoming, response) {
    const path = incoming.url.split('?')[0];
    const protocol = incoming.method === 'POST' && protocols.find(({ serves }) => serves(path));
    if (!protocol) return response.writeHead(404).end();

    const body = await json(incoming);
    const { history, ...facts } = protocol.read(body, path);
    const request = { ...facts, ...turnOf(history), body };
    const id = requests.push(request);
    const reply = await script(request);
    request.reply = reply;
    if (reply.status) {
      const refusal = protocol.refusal(reply.status, reply.message ?? 'Refused');
      Object.assign(refusal.error, reply.error);
      response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
      return response.end(JSON.stringify(refusal));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    return response.end(
      protocol
        .events(reply, id, { ...usual, ...reply.usage }, body)
        .map(frame)
        .join(''),
    );
  }

  const server = createServer((incoming, response) =>
    serve(incoming, response).catch((error) => {
      if (error.code !== 'ECONNRESET') failures.push(error);
      response.writeHead(400).end();
    }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    /** Throws what a script threw. */
    stop() {
      server.close();
      server.closeAllConnections();
      if (failures.length > 0) throw failures[0];
    },
  };
}
