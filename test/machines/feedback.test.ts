import { describe, expect, test } from '@jest/globals';
import { begins, distinct, edgesFrom, inputsOf, routesTo, walk } from './walk.js';

const inputOf = (effect, { calls }) => calls.find(({ name }) => name === effect)?.input;

describe.each(inputsOf('deliveryMachine').filter(({ branch }) => branch === 'reviewed'))(
  'the pull request of $name',
  (input) => {
    const { start, edges } = walk('deliveryMachine', input);
    const replies = edges.filter((edge) => inputOf('reply', edge)?.answer);

    test('gets only a tree that has passed its own checks, or those of the follow-up that made it', () => {
      const pushes = edges.filter(begins('publish'));
      const hasPassed = ({ label, before: { context }, after }) => {
        const answered = !input.ofRun && context.answer?.work?.by ? context.answer.work : undefined;
        const { tree } = after.context.checked;
        return label === 'check.passed' || [context.checked?.tree, answered?.tree].includes(tree);
      };
      expect(pushes.some(({ after }) => after.context.checked.commit === 'mended')).toBe(true);
      expect(routesTo(pushes.filter((edge) => !hasPassed(edge)))).toEqual([]);
    });

    test('gets the reply to a round that changed it only after the push', () => {
      const changes = edges.filter(({ label }) => /^attend\.(changed|unchecked)/.test(label));
      const unpushed = edgesFrom(
        changes.map(({ target }) => target),
        ({ label }) => /^(publish\.published|attend\.dropped)/.test(label),
      );
      expect(replies.length).toBeGreaterThan(0);
      expect(routesTo(unpushed.filter((edge) => replies.includes(edge)))).toEqual([]);
    });

    test('keeps an answer until it is replied, or its round is dropped', () => {
      const losses = edges.filter(({ before, after }) => before.context.answer && !after.context.answer);
      expect(distinct(losses.map(({ label }) => label))).toEqual(['attend.dropped', 'reply.posted']);
    });

    test('has one round at a time', () => {
      const replaces = ({ before, after }) =>
        before.context.round && after.context.round && before.context.round !== after.context.round;
      expect(edges.some(({ after }) => after.context.round)).toBe(true);
      expect(routesTo(edges.filter(replaces))).toEqual([]);
    });

    test('begins no round without the trouble that it is for', () => {
      const isUnbegun = ({ context }) => context.round && context.trouble;
      const forgets = ({ before, after }) => isUnbegun(before) && after.context.round && !after.context.trouble;
      expect(edges.some(({ before, label }) => isUnbegun(before) && label.startsWith('turn'))).toBe(true);
      expect(routesTo(edges.filter(forgets).filter(({ source }) => source.path !== 'attending'))).toEqual([]);
    });

    test('pays for no conflict or failed check before the base alone has passed', () => {
      const troubled = edges.filter((edge) => inputOf('attend', edge)?.trouble);
      expect(distinct(troubled.map(({ source, label }) => `${source.path} ${label}`))).toEqual([
        'probing check.passed',
      ]);
    });

    test('calls a person once for each need', () => {
      const calls = edges.filter((edge) => inputOf('reply', edge)?.call);
      expect(calls.length).toBeGreaterThan(0);
      expect(routesTo(calls.filter(({ after: { context } }) => context.call.key === context.called?.key))).toEqual([]);
    });

    test('loses its branch only after the merge', () => {
      const unmerged = edgesFrom([start], ({ label }) => label === 'survey.merged');
      expect(edges.some(begins('retire'))).toBe(!input.ofRun);
      expect(routesTo(unmerged.filter(begins('retire')))).toEqual([]);
    });

    test('is not merged while feedback is open, a round is under way, a reply is owed or changes are requested', () => {
      const merges = edges.filter(begins('mergePull'));
      const isEarly = ({ after: { context } }) => {
        const { open = [], objectors = [] } = context.survey.feedback ?? {};
        return open.length + objectors.length > 0 || context.round || context.answer;
      };
      expect(merges.length > 0).toBe(!input.ofRun);
      expect(routesTo(merges.filter(isEarly))).toEqual([]);
    });
  },
);

describe('a follow-up', () => {
  const { start, edges } = walk('taskMachine', { name: 'a@pr' });
  const answers = ({ target }) => target.path === 'answered';

  test('never lands', () => {
    expect(edges.some(answers)).toBe(true);
    expect(routesTo(edges.filter(begins('land')))).toEqual([]);
  });

  test.each(['inspect.clean', 'check.passed'])('answers with a change only by way of %s', (gate) => {
    const changes = edges.filter(({ before, after }) => before.context.work?.tree !== after.context.work?.tree);
    const ungated = edgesFrom([start, ...changes.map(({ target }) => target)], ({ label }) => label === gate);
    const isChange = ({ after: { context } }) => context.round.change || context.work.tree !== context.round.on.tree;
    expect(routesTo(ungated.filter(answers).filter(isChange))).toEqual([]);
  });

  test('works on the pull request, and never on the tip of the integration branch', () => {
    expect(distinct(edges.filter(begins('rebase')).map((edge) => inputOf('rebase', edge).onto))).toEqual(['tip']);
  });

  test('waits for a person once the pull request has had its rounds', () => {
    const late = edges.filter(({ label }) => label === 'followUp.tooMany');
    expect(distinct(late.map(({ target }) => target.path))).toEqual(['blocked']);
  });
});
