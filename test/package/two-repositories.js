import { execSync } from 'node:child_process';
import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { openRun } from 'ashore';

for (const repo of ['api', 'web'].filter((name) => !existsSync(name)))
  execSync(`git init -q ${repo} && git -C ${repo} commit -q --allow-empty -m Start`);

async function write({ cwd, packet: { task } }) {
  appendFileSync('calls', `${task.id}\n`);
  writeFileSync(`${cwd}/${task.id}.js`, `exports.${task.id} = 1;\n`);
}

async function crashOnce() {
  if (existsSync('crashed')) return;
  writeFileSync('crashed', '');
  process.kill(process.pid, 'SIGKILL');
}

const tasks = [
  { id: 'endpoint', run: write, verify: 'node --check endpoint.js' },
  { id: 'page', repo: 'web', needs: 'endpoint', run: write, verify: crashOnce },
];
const run = await openRun({ repo: 'api', plan: { repos: { web: '../web' }, tasks } });
console.log((await run.status()).state, '→', (await run.drain()).state);
await run.close();
