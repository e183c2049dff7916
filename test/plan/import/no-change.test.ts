import { expect, test } from '@jest/globals';
import { imported, lines } from './lists.js';

test.each([
  'Validate email addresses in the signup form',
  'Confirmation page for orders',
  'Confirm the order before payment',
  'Verification emails',
  'Verify webhook signatures',
  'Run migrations on boot',
  'Run the tests in CI',
  'Run the tests and fix what fails',
  'Run `npm run lint -- --fix`',
  'Ensure all routes need a login',
  'Preflight requests for CORS',
  'Checkpoint the model every hour',
  'Checkpoint: make the login page work',
  'Checkpoint: input validation',
  'Ensure there are integration tests',
  'Checkpoint: resume training from disk',
  'Checkpoint\n  - Add the missing tests',
  'Run the tests\n  - [ ] Port them to Windows',
])('%j must change something', (text) => {
  const { tasks, notices } = imported({ 'TODO.md': `- [ ] ${text}\n` });
  expect([tasks[0].allowEmpty, notices]).toEqual([undefined, []]);
});

test.each([
  'Run the tests and confirm that they pass',
  'Run `npm test` and `npm run lint`',
  'Make sure the build is still green.',
  'Checkpoint',
  '**Checkpoint 2:** core services complete',
  'Final checkpoint - Ensure all tests pass\n  - Ensure all tests pass, ask the user if questions arise.',
])('%j may land with no change, and a notice says so', (text) => {
  const { tasks, notices } = imported({ 'TODO.md': `- [ ] 7. ${text}\n` });
  expect([tasks[0].allowEmpty, notices]).toEqual([true, [expect.stringMatching(/"allowEmpty".*: 7\.$/)]]);
});

test.each(['spec-kit', 'openspec'])('a %s section may land with no change only if all its open boxes may', (from) => {
  const text = lines(
    ...['## Phase 1: Extras', '- [ ] Implement dark mode'],
    ...['## Phase 2: Validation', '- [ ] T002 Run the tests', '- [ ] T003 Reject long names'],
    ...['## Phase 3: Polish', '- [x] T004 Write docs', '- [ ] T005 [P] Run the full test suite'],
  );
  const { tasks } = imported({ 'tasks.md': text }, { from });
  expect(tasks.map(({ allowEmpty }) => allowEmpty)).toEqual([undefined, undefined, true]);
});

test('a Task Master task whose status and subtasks disagree must change something, and is named', () => {
  const task = (id, status, step) => ({ id, title: 'Cart', status, subtasks: [{ title: 'Lines', status: step }] });
  const list = imported({ 'tasks.json': { tasks: [task(1, 'done', 'pending'), task(2, 'pending', 'done')] } });
  expect(list.tasks.map(({ allowEmpty }) => allowEmpty)).toEqual([undefined, undefined]);
  expect(list.notices.at(-1)).toContain('must change something to land: 2.');
});
