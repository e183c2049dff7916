import { expect, test } from '@jest/globals';
import { begins, distinct, edgesFrom, routesTo, walk } from './walk.js';

const { start, edges } = walk('issueMachine');

test('an issue is closed only once it has been told that its work is delivered', () => {
  const tellsOfDelivery = ({ label, before }) => label === 'tell.told' && before.context.due[0].event === 'delivered';
  expect(edges.some(begins('closeIssue'))).toBe(true);
  expect(routesTo(edgesFrom([start], tellsOfDelivery).filter(begins('closeIssue')))).toEqual([]);
});

test('news is dropped only once it has been told', () => {
  const drops = edges.filter(({ before, after }) => after.context.due.length < before.context.due.length);
  expect(distinct(drops.map(({ label }) => label))).toEqual(['tell.told']);
});

test('it rests only when the latest wish is obeyed and all is told, or until the next poll', () => {
  const rests = edges.filter(({ target }) => target.path === 'following');
  const isOwing = ({ after: { context } }) => context.wanted !== context.obeyed || context.due.length > 0;
  expect(routesTo(rests.filter(isOwing))).toEqual([]);
  const retries = edges.filter(({ source, target }) => source.path === 'waiting' && target.path !== 'waiting');
  expect(distinct(retries.map(({ label }) => label))).toEqual(['poll.given']);
});

test('a wish that changes while it is being obeyed is obeyed too', () => {
  const outrun = edges.filter(
    ({ label, before: { context } }) => label === 'obey.obeyed' && context.wanted !== context.obeying,
  );
  expect(distinct(outrun.map(({ target }) => target.path))).toEqual(['obeying']);
});
