import type { AnyStateMachine } from 'xstate';
import { type ChartState, chartOf } from './chart.js';

const idOf = (path: string) => (path === '' ? 'any' : path.replaceAll('.', '_'));

function declare(states: ChartState[], indent: string): string[] {
  return states.flatMap(({ path, name, kind, isInitial, states: inner }) => [
    `${indent}state "${name}" as ${idOf(path)}`,
    ...(kind === 'group' ? [`${indent}state ${idOf(path)} {`, ...declare(inner, `${indent}  `), `${indent}}`] : []),
    ...(isInitial ? [`${indent}[*] --> ${idOf(path)}`] : []),
    ...(kind === 'final' ? [`${indent}${idOf(path)} --> [*]`] : []),
  ]);
}

export function mermaidOf(machine: AnyStateMachine): string {
  const { states, edges } = chartOf(machine);
  const anywhere = edges.some(({ from }) => from === '') ? ['  state "any state" as any'] : [];
  // A colon would end Mermaid's label.
  const arrows = edges.map(
    ({ from, to, label }) => `  ${idOf(from)} --> ${idOf(to)}${label && ` : ${label.replaceAll(':', ' if')}`}`,
  );
  return ['stateDiagram-v2', ...declare(states, '  '), ...anywhere, ...arrows, ''].join('\n');
}
