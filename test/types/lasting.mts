import { type Decision, type Forge, type LastingRun, openRun, type PathOf, type Source } from 'ashore';
import { openTestRun } from 'ashore/testing';

// This is only compiled. Each expected error is a mistake that the types must catch.

declare const forge: Forge;
const source: Source = {
  list: async ({ signal }) => ({ tasks: signal.aborted ? [] : [{ id: 'a', title: 'A' }] }),
  report: ({ task, event }) => console.log(task, event),
};

const run: LastingRun = await openRun({
  plan: { source, poll: '5m' },
  forge: async (target, own) => (target.name === 'origin' ? forge : own()),
  actors: {
    inspect: async (input, { next }) => (await next({ ...input, waived: [] })).filter(({ title }) => title !== ''),
    // @ts-expect-error
    capture: (_, { next }) => next({ workspace: 5 }),
  },
});
// @ts-expect-error
await openRun({ plan: { source: { list: () => [{ id: 'a' }] } } });

const { ended } = await run.start({ jobs: 2 });
ended.then(({ state }) => state === 'done');
// @ts-expect-error
await run.start({ until: 'a' });

await run.addTask({ id: 'a', prompt: 'Go.', agent: ({ log, packet }) => log(packet.attempt) });
// @ts-expect-error
await run.addTask({ idd: 5 });
// @ts-expect-error
await run.addTask({ id: 'a', nedes: 'b' });
await run.changeTask('a', { needs: 'b', attempts: undefined, verify: ({ cwd }) => cwd !== '' });
// @ts-expect-error
await run.changeTask('a', { id: 'b' });
// @ts-expect-error
await run.changeTask('a', { attempts: 'many' });

const retry: Decision = { type: 'retry', task: 'a' };
await run.send(retry);
// @ts-expect-error
await run.send({ type: 'retyr', task: 'a' });

for await (const event of run.events({ follow: true, after: 5, signal: AbortSignal.abort() })) {
  if (event.path === 'landed' || event.path === 'executing.waiting.question') console.log(event.task);
  // @ts-expect-error
  if (event.path === 'landd') break;
  // @ts-expect-error
  if (event.kind === 'run' && event.path === 'landed') break;
}
await run.send({ type: 'set', values: { jobs: 8 } });
// @ts-expect-error
(await run.status()).tasks.some(({ path }) => path === 'landd');
export const gate: PathOf<'task'> = 'accepting.verifying';
// @ts-expect-error
export const typo: PathOf<'task'> = 'accepting.verifyng';

const test = await openTestRun({
  plan: { verify: 'npm test' },
  scripts: {
    executors: { a: [{ retryAfter: 5 }, ({ files, packet }) => void Object.assign(files, { a: packet.role })] },
    checks: { '*': [false, new Error('no'), ({ sleep }) => sleep('5m')] },
    // @ts-expect-error
    reviewers: { '*': { verdict: 'maybe' } },
  },
});
export const either: LastingRun[] = [run, test, await test.restart()];
await test.crashAt({ kind: 'landing', path: 'advancing' });
await test.crashAt({ task: 'a', path: 'accepting.verifying' });
// @ts-expect-error
await test.crashAt({ path: 'advancing' });
// @ts-expect-error
await test.crashAt({ after: 'advnce' });
