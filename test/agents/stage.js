import { afterEach, jest } from '@jest/globals';
import { repoWith } from '../driver.js';
import { furnish, models } from './homes.js';
import { pinned } from './pinned.js';
import { startModel } from './server/model.js';

jest.setTimeout(600_000);

/** How long to wait for a real program to get somewhere, on a machine that is busy with others. */
export const patience = 300_000;

export const programs = Object.keys(pinned);

export const agentOf = (program) => `${program}:${models[program]}`;

const started = [];
afterEach(() => {
  for (const model of started.splice(0)) model.stop();
});

/** A repository in which all five programs talk to one scripted model, and the requests that this model gets. */
export async function stage(script, files = { 'README.md': 'A project\n' }) {
  const [repo, model] = await Promise.all([repoWith(files), startModel(script)]);
  started.push(model);
  furnish(repo, model.url);
  repo.defaults.verify = 'none';
  return { repo, requests: model.requests };
}

/** A script that answers each prompt with these replies in turn, and then says that it is done. */
export const inTurn =
  (...replies) =>
  ({ results }) =>
    replies[results.length] ?? { say: 'Done.' };

/** The reply that hands in this JSON, by a schema where the program has sent one. */
export const handsIn = (answer, { hasSchema }) =>
  hasSchema ? { answer } : { say: `Here it is.\n\n\`\`\`ashore-result\n${JSON.stringify(answer)}\n\`\`\`` };

/** Holds a reply back until the test opens it. */
export function gate() {
  let open;
  const passed = new Promise((resolve) => {
    open = resolve;
  });
  return { passed, open };
}
