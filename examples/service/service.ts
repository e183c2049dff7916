// An HTTP service that takes coding tasks. README.md beside this file lists its routes and says how to run it.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { type LastingRun, type PlanObject, Refusal, type StepJob } from 'ashore';
import { z } from 'zod';

// Only these keys are taken, so that a request cannot bring a command or switch a check off.
const task = z.object({ id: z.string(), prompt: z.string(), needs: z.array(z.string()).optional() });
const callback = z.object({ verdict: z.enum(['pass', 'fail']), commit: z.string(), text: z.string().optional() });

export interface Settings {
  open(plan: PlanObject): Promise<LastingRun>;
  /** Asks for a preview of the commit. Its verdict comes later, as a request to this service. */
  preview(job: StepJob): Promise<void>;
  token: string;
  port: number;
}

export async function serve({ open, preview, token, port }: Settings) {
  async function deliver() {
    const { state, arrivals } = await run.finish({ landed: true });
    return state === 'delivered' || { blocked: arrivals.map(({ message }) => message).join('; ') || state };
  }
  const run: LastingRun = await open({
    steps: [
      { id: 'plan', at: 'start', prompt: 'Outline the change: the files to touch, and the tests to add.' },
      { id: 'preview', at: 'accept', run: preview, wait: true },
      { id: 'deliver', at: 'landed', run: deliver },
    ],
  });

  async function stream(request: IncomingMessage, response: ServerResponse) {
    const gone = new AbortController();
    response.once('close', () => gone.abort());
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    const after = Number(request.headers['last-event-id']) || 0;
    for await (const event of run.events({ follow: true, after, signal: gone.signal }))
      response.write(`id: ${event.seq}\ndata: ${JSON.stringify(event)}\n\n`);
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<[number, unknown?]> {
    if (request.headers.authorization !== `Bearer ${token}`) return [401];
    const route = `${request.method} ${decodeURIComponent(request.url ?? '')}`;
    const [, id] = /^POST \/tasks\/(.+)\/preview$/.exec(route) ?? [];
    if (id)
      return [
        200,
        await run.send({ type: 'signal', task: id, step: 'preview', ...callback.parse(await json(request)) }),
      ];
    if (route === 'POST /tasks') return [202, await run.addTask(task.parse(await json(request)))];
    if (route === 'GET /events') return [200, await stream(request, response)];
    return route === 'GET /status' ? [200, await run.status()] : [404];
  }

  const { ended } = await run.start();
  const server = createServer(async (request, response) => {
    const [code, body] = await answer(request, response).catch((error): [number, unknown] => {
      const isBadRequest = error instanceof z.ZodError || error instanceof SyntaxError || error instanceof URIError;
      const code = error instanceof Refusal ? 409 : isBadRequest ? 400 : 500;
      return [code, { message: error.message, remedy: error.remedy }];
    });
    if (!response.headersSent) response.writeHead(code, { 'content-type': 'application/json' });
    response.end(JSON.stringify(body));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return { run, server, ended: ended.finally(() => server.close()) };
}
