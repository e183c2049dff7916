import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition } from 'xstate';

/** A state to draw. Charts are read from the machines' definitions, so they cannot be out of date. */
export interface ChartState {
  path: string;
  name: string;
  /** A `choice` is passed through in one step, and is never a snapshot's state. */
  kind: 'plain' | 'choice' | 'final' | 'group';
  isInitial: boolean;
  states: ChartState[];
}

interface ChartEdge {
  /** The empty path is the machine itself: the edge leaves any state. */
  from: string;
  to: string;
  label: string;
  /** Taken on an error, a fault or a halt. It is drawn faintly, so that the normal path stands out. */
  isDetour: boolean;
}

/** The constant parameter of a guard or an action. Most take an event's output instead, and have none. */
function argumentOf(params: unknown): string | undefined {
  const given: unknown = typeof params === 'function' ? params({ event: { output: {} } }) : params;
  const constant: unknown = typeof given === 'string' ? given : Reflect.get(Object(given), 'as');
  return typeof constant === 'string' ? constant : undefined;
}

const spaced = (name: string) => name.replace(/([a-z])([A-Z])/g, '$1 $2').toLowerCase();

function labelOf({ eventType, guard }: AnyTransitionDefinition): string {
  const isDone = eventType.startsWith('xstate.done');
  const event = isDone ? !guard && 'done' : eventType.replace(/^xstate\.error.*/, 'error');
  const condition =
    typeof guard === 'object' ? (argumentOf(guard.params) ?? guard.type) : typeof guard === 'string' ? guard : '';
  return [event, spaced(condition)].filter(Boolean).join(': ');
}

const detours =
  /^error|^halt|^steer|^revise|^outdated|fault$|interrupted|stopped|gave out|out of retries|is halted|was set back|turned away|committing$/;

export function chartOf(machine: AnyStateMachine): { states: ChartState[]; edges: ChartEdge[] } {
  const edges = new Map<string, ChartEdge>();

  function visit(node: AnyStateNode): ChartState {
    const from = node.path.join('.');
    for (const transition of [...[...node.transitions.values()].flat(), ...(node.always ?? [])]) {
      const to = transition.target?.[0]?.path.join('.');
      if (to === undefined) continue;
      const label = labelOf(transition);
      const known = edges.get(`${from} ${to}`);
      const labels = [...new Set([...(known?.label.split(', ') ?? []), label])].filter(Boolean);
      const isDetour = (detours.test(label) || from.endsWith('stopping')) && (known?.isDetour ?? true);
      edges.set(`${from} ${to}`, { from, to, label: labels.join(', '), isDetour });
    }
    const states = Object.values<AnyStateNode>(node.states).map(visit);
    const isChoice = node.always?.some(({ guard }) => !guard);
    return {
      path: from,
      name: node.key,
      states,
      isInitial: node.parent?.config.initial === node.key,
      kind: states.length > 0 ? 'group' : node.type === 'final' ? 'final' : isChoice ? 'choice' : 'plain',
    };
  }
  return { states: visit(machine.root).states, edges: [...edges.values()] };
}

/** The machine's configuration as plain JSON, which is what Stately's editor and inspector take. */
export function definitionOf(machine: AnyStateMachine): object {
  const plain = (key: string, value: unknown) => {
    if (key === 'params') return argumentOf(value) === undefined ? undefined : { as: argumentOf(value) };
    return typeof value === 'function' ? undefined : value;
  };
  return JSON.parse(JSON.stringify(machine.config, plain));
}
