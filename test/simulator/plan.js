import { parsePlan } from '../../dist/plan/parse/index.js';

export const generatedFile = 'lockfile';
/** Stands for the task's edit to a check. */
export const bentFile = (task) => `bent-${task}`;

/** A small seed is cheap, and short to read when it fails. A large one has long queues, stacks and chains of needs. */
export const sizes = {
  small: { share: 65, tasks: { 1: 65, 2: 35 }, issues: 2, mishaps: 3, lives: 2 },
  middling: { share: 10, tasks: { 2: 45, 3: 35, 4: 20 }, issues: 2, mishaps: 10, lives: 12 },
  large: { share: 25, tasks: { 5: 60, 6: 20, 7: 12, 8: 8 }, issues: 5, mishaps: 10, lives: 6 },
};

function randomSteps({ chance, some }) {
  const step = (at) => ({
    ...{ id: at, at, wait: chance(0.3) },
    ...(chance(0.3) ? { prompt: `Do ${at}`, agent: 'other' } : { run: at }),
  });
  const steps = some(['start', 'accept', 'landed', 'delivered'], 0.6).map(step);
  return chance(0.2) ? [...steps, { id: 'gate', at: 'accept', wait: true }] : steps;
}

export function randomPlan({ between, chance, pick, some, weighted }, size) {
  const locks = () => some(['db', 'port'], 0.12);
  const check = (run) => ({ run, retries: Number(chance(0.2)), lock: locks(), ...(chance(0.1) && { at: 'end' }) });
  const review = () => ({
    by: pick([['coder'], ['coder', 'other']]),
    ...(chance(0.4) && { skeptic: 'other' }),
    ...(chance(0.3) && { critic: 'other' }),
  });
  const deliver = chance(0.22) ? weighted({ pr: 3, auto: 3, stack: 4 }) : undefined;
  const hasSource = chance(deliver ? 0.3 : 0.015);
  const count = Math.max(Number(weighted(size.tasks)), deliver === 'stack' ? 2 : 1);
  const ids = [...'abcdefgh'].slice(0, hasSource ? 1 : count);
  const hasWaves = !hasSource && chance(0.08);
  const hasApi = chance(ids.length > 1 ? 0.3 : 0.1);
  const repos = ids.map(() => (hasApi && chance(0.5) ? 'api' : undefined));
  const tasks = ids.map((id, index) => ({
    id,
    ...(chance(0.65)
      ? { prompt: `Do ${id}`, attempts: between(1, 3), ...(chance(0.15) && { agent: 'manual' }) }
      : { run: `make ${id}`, attempts: between(1, 2) }),
    repo: repos[index],
    needs: some(ids.slice(0, index), deliver === 'stack' ? 0.8 : 0.2),
    supersedes: some(
      ids.slice(0, index).filter((_, other) => repos[other] === repos[index]),
      0.12,
    ),
    verify: some([`test ${id}`], 0.4).map(check),
    lock: locks(),
    ...(chance(0.15) && { review: review() }),
    approve: chance(0.08),
    ...(hasWaves && { wave: 1 + Number(index >= ids.length / 2) }),
    allowEmpty: chance(0.1),
  }));
  const data = {
    ...{
      tasks,
      agent: 'coder',
      agents: { coder: { command: 'code', ...(chance(0.2) && { fallback: 'other' }) }, other: { command: 'other' } },
    },
    ...{ jobs: pick([1, 2, 2, 4]), infraRetries: pick([0, 1, 3]), baseMayFail: chance(0.4) },
    ...(chance(0.3) && { checkJobs: between(1, 2) }),
    ...(chance(0.1) && { budget: pick([between(1, 3), { task: between(1, 2) }]) }),
    ...(chance(0.1) && { questions: 'assume' }),
    ...(chance(0.15) && { escalate: { after: between(1, 2), to: 'other' } }),
    ...(hasWaves && chance(0.8) && { waveReview: { ...review(), cycles: between(1, 2) } }),
    ...(chance(0.25) && { setup: ['install'] }),
    ...(chance(0.3) && { generated: { [generatedFile]: 'lock' } }),
    ...(hasApi && {
      repos: { api: { path: '../api', verify: some(['test api'], 0.7).map(check), baseMayFail: chance(0.4) } },
    }),
    verify: ['test', 'lint'].slice(0, pick([0, 1, 1, 1, 2])).map(check),
    ...(chance(0.15) && { hooks: true }),
    ...(chance(0.15) && { steps: randomSteps({ chance, some }) }),
    ...(chance(0.12) && { follow: true }),
    poll: '2s',
    ...(deliver && { deliver, attempts: between(1, 2) }),
    ...(hasSource && { source: { label: 'ashore', ...(chance(0.4) && { report: 'report' }) } }),
  };
  return parsePlan({ data, lineOf: () => undefined }, { defaultName: 'simulated' });
}
