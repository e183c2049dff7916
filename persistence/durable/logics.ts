import type { AnyActorLogic, AnyActorRef, AnyStateMachine, AnyStateNode } from 'xstate';
import { unstorable } from './error.js';
import type { Live } from './live.js';

const livePrefix = 'ashore.live.';

const isLogic = (value: unknown): value is AnyActorLogic => 'getInitialSnapshot' in Object(value);

export const isMachine = (logic: unknown): logic is AnyStateMachine => '__xstatenode' in Object(logic);

function* spawnedBy(actions: readonly unknown[], where: string): Iterable<[string, unknown]> {
  const spawns = actions.map((action) => Object(action)).filter(({ type }) => type === 'xstate.spawnChild');
  for (const [index, { src }] of spawns.entries()) yield [`ashore.spawn.${index}.${where}`, src];
}

/** Like XState with an inline invoke, this names an inline `spawnChild` after its place in the chart. */
function* inlineIn(node: AnyStateNode): Iterable<[string, unknown]> {
  const invoked = [node.config.invoke ?? []].flat();
  for (const [index, { src }] of node.invoke.entries()) yield [String(src), invoked[index]?.src];
  const moves = [...node.transitions, ['always', node.always ?? []] as const];
  for (const [type, each] of moves)
    yield* spawnedBy(
      each.flatMap(({ actions }) => actions),
      `${node.id}.on.${type}`,
    );
  yield* spawnedBy([...node.entry, ...(node.type === 'compound' ? node.initial.actions : [])], `${node.id}.entry`);
  yield* spawnedBy(node.exit, `${node.id}.exit`);
  for (const child of Object.values(node.states)) yield* inlineIn(child);
}

const known = new WeakMap<AnyStateMachine, Map<string, AnyActorLogic>>();

/** Every actor's logic that can be found from the machine alone, by name. */
function logicsOf(machine: AnyStateMachine): Map<string, AnyActorLogic> {
  const found = known.get(machine);
  if (found) return found;
  const { actors, actions } = machine.implementations;
  const inActions = Object.entries(actions).flatMap(([name, action]) => [...spawnedBy([action], name)]);
  const logics = new Map<string, AnyActorLogic>();
  for (const [name, logic] of [...Object.entries(actors), ...inActions, ...inlineIn(machine.root)])
    if (isLogic(logic)) logics.set(name, logic);
  known.set(machine, logics);
  return logics;
}

/** The name under which the next process finds a child's logic. */
export function sourceOf({ src }: AnyActorRef, parent: AnyStateMachine, live: Live, name: string): string {
  if (typeof src === 'string') return src;
  const given = live.nameOf(src);
  if (given !== undefined) return livePrefix + given;
  for (const [source, logic] of logicsOf(parent)) if (logic === src) return source;
  throw unstorable(
    `${name} runs logic that has no name`,
    'Name it in setup({ actors }), or give it to start, in `live`.',
  );
}

export function logicNamed(src: string, parent: AnyStateMachine, live: Live, name: string): AnyActorLogic | undefined {
  const logic = src.startsWith(livePrefix) ? live.named(src.slice(livePrefix.length), name) : logicsOf(parent).get(src);
  return isLogic(logic) ? logic : undefined;
}
