export interface GraphNode {
  id: string;
  needs: string[];
}

export function dependentsOf(nodes: readonly GraphNode[]): Map<string, string[]> {
  const dependents = new Map(nodes.map(({ id }): [string, string[]] => [id, []]));
  for (const { id, needs } of nodes) for (const need of new Set(needs)) dependents.get(need)?.push(id);
  return dependents;
}

/** Sorts the ids topologically. Tasks that are on a cycle, or depend on one, are left out. */
export function dependencyOrder(nodes: readonly GraphNode[]): string[] {
  const dependents = dependentsOf(nodes);
  const unmet = new Map(nodes.map(({ id, needs }) => [id, new Set(needs.filter((need) => dependents.has(need))).size]));
  const order = [...unmet].filter(([, count]) => count === 0).map(([id]) => id);
  for (const id of order) {
    for (const dependent of dependents.get(id) ?? []) {
      const left = (unmet.get(dependent) ?? 0) - 1;
      unmet.set(dependent, left);
      if (left === 0) order.push(dependent);
    }
  }
  return order;
}

/** Cycles that share no task, each as the ids along it with the first repeated at the end. */
export function findCycles(nodes: readonly GraphNode[]): string[][] {
  const ordered = new Set(dependencyOrder(nodes));
  const stuck = new Map(nodes.filter(({ id }) => !ordered.has(id)).map(({ id, needs }) => [id, needs]));
  const visited = new Set<string>();
  const cycles: string[][] = [];
  for (const first of stuck.keys()) {
    const trail: string[] = [];
    let id: string | undefined = first;
    while (id !== undefined && !visited.has(id)) {
      visited.add(id);
      trail.push(id);
      id = stuck.get(id)?.find((need) => stuck.has(need));
    }
    if (id !== undefined && trail.includes(id)) cycles.push([...trail.slice(trail.indexOf(id)), id]);
  }
  return cycles;
}

/** For each task, how many tasks lie on the longest chain that starts with it. */
export function remainingPaths(nodes: readonly GraphNode[]): Map<string, number> {
  const dependents = dependentsOf(nodes);
  const lengths = new Map<string, number>();
  for (const id of dependencyOrder(nodes).reverse()) {
    const longest = (dependents.get(id) ?? []).reduce((most, each) => Math.max(most, lengths.get(each) ?? 0), 0);
    lengths.set(id, longest + 1);
  }
  return lengths;
}

/** Tasks grouped by the length of the longest chain that leads to them. A group can run at once. */
export function stagesOf(nodes: readonly GraphNode[]): string[][] {
  const needsOf = new Map(nodes.map(({ id, needs }) => [id, needs]));
  const depths = new Map<string, number>();
  const stages: string[][] = [];
  for (const id of dependencyOrder(nodes)) {
    const depth = (needsOf.get(id) ?? []).reduce((most, need) => Math.max(most, (depths.get(need) ?? 0) + 1), 0);
    depths.set(id, depth);
    stages[depth] ??= [];
    stages[depth].push(id);
  }
  return stages;
}

/** These tasks and their transitive dependencies. */
export function withNeeds(nodes: readonly GraphNode[], ...ids: string[]): Set<string> {
  const needsOf = new Map(nodes.map((node) => [node.id, node.needs]));
  const found = new Set(ids);
  for (const each of found) for (const need of needsOf.get(each) ?? []) found.add(need);
  return found;
}

/** The tasks that depend on this one, directly or through others. */
export function allDependentsOf(dependents: ReadonlyMap<string, string[]>, id: string): string[] {
  const found = new Set(dependents.get(id));
  for (const each of found) for (const next of dependents.get(each) ?? []) found.add(next);
  return [...found];
}
