import { keyOf } from '../keys.js';
import { endedAs, output } from '../params.js';
import { present } from '../present.js';
import type { TaskContext } from './context.js';
import { after } from './gates.js';
import { commissionOf } from './rules/questions.js';
import { taskSetup } from './setup.js';
import { checking, gaveOut } from './transitions.js';

/** The gates in `accepting` that judge a change's own tests, and its edits to the checks. */
export const { states: edited } = taskSetup.createStateConfig({
  states: {
    proving: {
      entry: 'nextStep',
      invoke: {
        ...checking(({ withoutChange }) => present(withoutChange)),
        onDone: [
          { guard: endedAs('passed'), target: after('proving') },
          { guard: endedAs('failed'), target: '#task.judged', actions: { type: 'noteVerdict', params: output } },
          gaveOut,
          { target: '#task.allocating' },
        ],
      },
    },
    previewing: {
      entry: 'nextStep',
      invoke: {
        ...checking(({ atEnd }) => present(atEnd)),
        onDone: [
          { guard: endedAs('passed'), target: after('previewing'), actions: 'notePreview' },
          { guard: endedAs('failed'), target: after('previewing') },
          gaveOut,
          { target: '#task.allocating' },
        ],
      },
    },
    retesting: {
      entry: 'nextStep',
      invoke: {
        ...checking(({ asBefore }) => present(asBefore).variant),
        onDone: [
          { guard: endedAs('passed'), target: after('retesting') },
          { guard: endedAs('failed'), target: after('retesting'), actions: { type: 'noteRetest', params: output } },
          gaveOut,
          { target: '#task.allocating' },
        ],
      },
    },
    questioning: {
      always: [
        { guard: 'hasNoQuestions', target: after('questioning'), actions: 'closeQuestions' },
        { guard: 'agentMustAnswer', target: '#task.judged', actions: 'askAgent' },
        { guard: 'hasJudge', target: 'judging' },
        { target: 'ruling' },
      ],
    },
    judging: {
      entry: 'nextStep',
      invoke: {
        id: 'read',
        src: 'read',
        input: ({ context }: { context: TaskContext }) => ({
          key: keyOf(context),
          commissions: [commissionOf(context)],
          infraRetries: present(context.policy).infraRetries,
        }),
        onDone: [
          {
            guard: { type: 'judgeAnswered', params: output },
            target: 'questioning',
            actions: { type: 'noteJudgement', params: output },
          },
          { target: 'ruling', actions: { type: 'noteJudgement', params: output } },
        ],
      },
    },
    ruling: {
      tags: ['needsPerson', 'awaitsApproval', 'awaitsRuling'],
      entry: 'showQuestions',
      on: {
        approve: { target: 'questioning', actions: 'noteRuling' },
        reject: [
          { guard: 'saysWhy', target: 'questioning', actions: 'noteRuling' },
          { target: '#task.blocked', actions: 'blameRejection' },
        ],
        waive: { guard: 'mayWaive', target: 'questioning', actions: 'waiveQuestion' },
      },
    },
  },
});
