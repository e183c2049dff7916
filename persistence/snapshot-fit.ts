import type { AnyStateMachine, AnyStateNode } from 'xstate';

export interface StoredShape {
  value: unknown;
  children: Record<string, { src: string }>;
}

function activeNodes(node: AnyStateNode, value: unknown): AnyStateNode[] | undefined {
  const entries = typeof value === 'string' ? [[value, {}] as const] : Object.entries(Object(value));
  const expected = node.type === 'parallel' ? Object.keys(node.states).length : Number(node.type === 'compound');
  if (entries.length !== expected) return undefined;
  const nodes = [node];
  for (const [key, inner] of entries) {
    const child = node.states[key];
    const below = child && activeNodes(child, inner);
    if (!below) return undefined;
    nodes.push(...below);
  }
  return nodes;
}

/**
 * Whether the machine can go on from a stored snapshot. XState does not say: it drops an actor that it does not know,
 * and never starts one that the snapshot lacks, and either way the machine hangs.
 */
export function fits(machine: AnyStateMachine, { value, children }: StoredShape): boolean {
  const invoked = activeNodes(machine.root, value)?.flatMap((node) => node.invoke);
  return invoked?.length === Object.keys(children).length && invoked.every(({ id, src }) => children[id]?.src === src);
}
