import { expect, test } from '@jest/globals';
import { agentOf, handsIn, programs, stage } from './stage.js';

test("each program's answer to a step reaches the next step and the executor, and only a verdict passes a gate", async () => {
  const { repo, requests } = await stage((request) => {
    const [, program] = /Outline it, (\w+)\./.exec(request.prompt) ?? [];
    return program
      ? handsIn({ verdict: 'pass', summary: `The outline of ${program}.` }, request)
      : { say: 'Fine by me.' };
  });
  const outlines = programs.map((id) => ({ id, at: 'start', prompt: `Outline it, ${id}.`, agent: agentOf(id) }));
  const run = await repo.run({
    agents: { author: { command: 'cat > brief' } },
    steps: [...outlines, { id: 'gate', at: 'accept', prompt: 'Is it safe?', agent: agentOf('pi') }],
    tasks: [{ id: 'sum', agent: 'author', prompt: 'Work it out.' }],
  });

  const { work, reason } = run.task('sum');
  const brief = await repo.git('show', `${work}:brief`);
  for (const program of programs) expect(brief).toContain(`The outline of ${program}.`);
  expect(requests).toHaveLength(programs.length + 1);
  expect(requests[1].prompt).toContain(`The outline of ${programs[0]}.`);
  expect(reason.message).toContain('the step "gate" could not be run: its agent gave no verdict');
});
