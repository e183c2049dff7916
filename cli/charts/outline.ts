import type { AnyStateMachine } from 'xstate';
import { type ChartState, chartOf } from './chart.js';

/** A transition between two states that a snapshot can be in. */
export interface Link {
  from: string;
  to: string;
  label: string;
  isDetour: boolean;
}

/** A machine as it is drawn. Choices are left out, and the transitions through them are joined up. */
export interface Outline {
  /** The top states, in the machine's order. `inner` are the paths of all that a group holds, at any depth. */
  states: Array<{ path: string; inner: string[] }>;
  finals: string[];
  links: Link[];
}

const withInner = (state: ChartState): ChartState[] => [state, ...state.states.flatMap(withInner)];
const isResting = ({ kind }: ChartState) => kind === 'plain' || kind === 'final';

export function outlineOf(machine: AnyStateMachine): Outline {
  const { states, edges } = chartOf(machine);
  const all = new Map(states.flatMap(withInner).map((state) => [state.path, state]));

  /** Where a transition comes to rest. Its label is that of the last of its edges that has one. */
  function follow(link: Link, passed: string[]): Link[] {
    const target = all.get(link.to);
    if (!target || passed.includes(link.to)) return [];
    if (isResting(target)) return [link];
    const initial = target.states.find(({ isInitial }) => isInitial);
    if (initial) return follow({ ...link, to: initial.path }, passed);
    return edges
      .filter(({ from }) => from === link.to)
      .flatMap(({ to, label, isDetour }) =>
        follow({ from: link.from, to, label: label || link.label, isDetour: isDetour || link.isDetour }, [
          ...passed,
          link.to,
        ]),
      );
  }

  const links = new Map<string, Link>();
  for (const link of edges.filter(({ from }) => all.get(from)?.kind !== 'choice').flatMap((edge) => follow(edge, []))) {
    const key = `${link.from} ${link.to}`;
    if (link.from !== link.to && links.get(key)?.isDetour !== false) links.set(key, link);
  }
  return {
    states: states
      .filter(({ kind }) => kind !== 'choice')
      .map(({ path, states: inner }) => ({
        path,
        inner: inner
          .flatMap(withInner)
          .filter(isResting)
          .map((each) => each.path),
      })),
    finals: [...all.values()].flatMap(({ kind, path }) => (kind === 'final' ? path : [])),
    links: [...links.values()],
  };
}
