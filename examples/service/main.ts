import { openRun } from 'ashore';
import { serve } from './service.js';

const { SERVICE_TOKEN: token, PREVIEW_URL: previews, PORT: port = '8080' } = process.env;
if (!token || !previews) throw new Error('Set SERVICE_TOKEN and PREVIEW_URL.');
// Agents inherit the environment, and with the token could pass their own previews.
delete process.env.SERVICE_TOKEN;

const { run, server, ended } = await serve({
  token,
  port: Number(port),
  open: (plan) => openRun({ repo: process.argv[2], plan: { ...plan, name: 'service', extends: 'service.yaml' } }),
  async preview({ packet: { task, commit }, signal }) {
    const response = await fetch(previews, { method: 'POST', body: JSON.stringify({ task: task.id, commit }), signal });
    if (!response.ok) throw new Error(`The preview service answered ${response.status}.`);
  },
});
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => run.close());
console.log(JSON.stringify(server.address()));
await ended;
