import { expect, test } from '@jest/globals';
import { Schedule } from '../../machines/run/schedule.js';
import { begins, edgesFrom, inputsOf, routesTo, walk } from './walk.js';

const { start, edges } = walk('deliveryMachine');
const without = (...labels) => edgesFrom([start], ({ label }) => labels.includes(label));

test('nothing is pushed unless its tree has passed, at its landing or since', () => {
  expect(edges.some(begins('publish'))).toBe(true);
  expect(routesTo(without('check.passed', 'propose.asLanded').filter(begins('publish')))).toEqual([]);
  const pushesOther = ({ after, calls }) => calls[0].input.checked.commit !== after.context.proposal.commit;
  expect(routesTo(edges.filter(begins('publish')).filter(pushesOther))).toEqual([]);
});

test('only the commit that was checked is merged, only under auto, and only once GitHub has passed it', () => {
  const merges = edges.filter(begins('mergePull'));
  const isAmiss = ({ after: { context }, calls: [{ input }] }) =>
    !context.survey.isAuto ||
    context.survey.pull.checks !== 'passed' ||
    context.survey.head !== input.commit ||
    context.survey.pull.head !== input.commit ||
    context.checked.commit !== input.commit;
  expect([merges.length > 0, routesTo(merges.filter(isAmiss))]).toEqual([true, []]);
});

test('it is delivered only once the base has it, and the integration branch has the base', () => {
  const delivers = ({ target }) => target.path === 'delivered';
  expect(routesTo(without('survey.merged', 'propose.contained').filter(delivers))).toEqual([]);
  expect(routesTo(without('land.landed').filter(delivers))).toEqual([]);
});

test.each(inputsOf('deliveryMachine').filter(({ whole }) => whole))(
  'the whole branch is pushed only once checked, and only when it is told to',
  (input) => {
    const pushes = walk('deliveryMachine', input).edges.filter(begins('publish'));
    expect(pushes.length).toBeGreaterThan(0);
    expect(routesTo(pushes.filter(({ source, label }) => source.path !== 'ready' || label !== 'turn.first'))).toEqual(
      [],
    );
    const unchecked = edgesFrom([walk('deliveryMachine', input).start], ({ label }) => label === 'check.passed');
    expect(routesTo(unchecked.filter(begins('publish')))).toEqual([]);
  },
);

test('finish publishes nothing after a conflict or a failed check, or before it has confirmed the bases', () => {
  const { start, edges } = walk('finishMachine');
  const publishes = ({ target }) => target.path === 'publishing';
  expect(edges.some(publishes)).toBe(true);
  expect(routesTo(edgesFrom([start], ({ label }) => label === 'confirm.current').filter(publishes))).toEqual([]);
  const failures = edges.filter(({ label }) => /^deliver\.(conflict|failed)$/.test(label));
  expect([...new Set(failures.map(({ target }) => target.path))]).toEqual(['blocked']);
});

test('a wave is reviewed while its pull requests are open, and the next one waits for them', () => {
  const schedule = new Schedule([
    { id: 'a', needs: [], wave: 1 },
    { id: 'b', needs: [], wave: 2 },
  ]);
  schedule.update('a', 'finished');
  schedule.noteDelivery('a', { holdsOthers: true, holdsRun: false });
  expect(schedule.next()).toBe('@wave-1');
  schedule.update('@wave-1', 'finished');
  expect(schedule.next()).toBeUndefined();
  schedule.noteDelivery('a', { holdsOthers: false, holdsRun: false });
  expect(schedule.next()).toBe('b');
});
