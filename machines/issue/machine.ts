import { assign, setup } from 'xstate';
import { effects, type OutputOf } from '../effects.js';
import { keyOf } from '../keys.js';
import { endedAs, narrow, output } from '../params.js';
import { present } from '../present.js';
import type { IssueContext, News } from './context.js';

type IssueEvent = { type: 'news'; news: News } | { type: 'listed'; wanted: string | null } | { type: 'poll' };

/** News that piles up during an outage is cut to the one being told, and this many of the latest. */
const mostKept = 20;

/** One entry of the plan's source, from the time that it is first listed until its work is in the base. */
export const issueMachine = setup({
  types: {} as {
    context: IssueContext;
    input: { name: string; wanted: string | null; step: number };
    events: IssueEvent;
  },
  actors: effects('tell', 'obey', 'closeIssue'),
  guards: {
    ended: (_, { result, as }: { result: { kind: string }; as: string }) => result.kind === as,
    hasNewWish: ({ context }) => context.wanted !== context.obeyed,
    hasNews: ({ context }) => context.due.length > 0,
    isDelivered: ({ context }) => context.told?.event === 'delivered',
  },
  actions: {
    nextStep: assign({ step: ({ context }) => context.step + 1 }),
    noteNews: assign(({ context: { due }, event }) => ({
      due: [...due.slice(0, 1), ...due.slice(1).slice(-mostKept), narrow(event, 'news').news],
    })),
    noteWish: assign({ wanted: ({ event }) => narrow(event, 'listed').wanted }),
    takeWish: assign({ obeying: ({ context }) => context.wanted }),
    noteObeyed: assign({ obeyed: ({ context }) => context.obeying }),
    noteTold: assign(({ context: { due, keys } }, result: OutputOf<'tell'>) => {
      const told = present(due[0]);
      const heardUpTo = result.kind === 'told' ? result.heardUpTo : undefined;
      return { told, heardUpTo, due: due.slice(1), keys: [...new Set([...keys, told.key])].slice(-mostKept) };
    }),
  },
}).createMachine({
  id: 'issue',
  context: ({ input }) => ({ ...input, obeyed: input.wanted, obeying: null, due: [], told: null, keys: [] }),
  initial: 'following',
  on: { news: { actions: 'noteNews' }, listed: { actions: 'noteWish' } },
  states: {
    following: {
      tags: 'atRest',
      always: [
        { guard: 'hasNewWish', target: 'obeying', actions: 'takeWish' },
        { guard: 'hasNews', target: 'telling' },
        { guard: 'isDelivered', target: 'closing' },
      ],
    },
    obeying: {
      entry: 'nextStep',
      invoke: {
        id: 'obey',
        src: 'obey',
        input: ({ context }) => ({ key: keyOf(context), isWanted: context.obeying !== null }),
        onDone: [{ guard: endedAs('obeyed'), target: 'following', actions: 'noteObeyed' }, { target: 'waiting' }],
        onError: 'waiting',
      },
    },
    telling: {
      entry: 'nextStep',
      invoke: {
        id: 'tell',
        src: 'tell',
        input: ({ context }) => {
          const news = present(context.due[0]);
          const isFresh = !context.keys.includes(news.key);
          return { key: keyOf(context), news, isLatest: context.due.length === 1, isFresh };
        },
        onDone: [
          { guard: endedAs('told'), target: 'following', actions: { type: 'noteTold', params: output } },
          { target: 'waiting' },
        ],
        onError: 'waiting',
      },
    },
    closing: {
      entry: 'nextStep',
      invoke: {
        id: 'closeIssue',
        src: 'closeIssue',
        input: ({ context }) => ({ key: keyOf(context) }),
        onDone: [{ guard: endedAs('closed'), target: 'closed' }, { target: 'waiting' }],
        onError: 'waiting',
      },
    },
    waiting: { tags: 'obstructed', on: { poll: 'following' } },
    closed: { tags: 'done', type: 'final' },
  },
});
