import { keyOf, outlastsTask, ownerOf } from '../../machines/keys.js';
import type { MachineRegistry } from '../runtime/machine-registry.js';

/**
 * Deletes the machines that no parent waits for. Damage leaves such machines, and resumed, they could land what nobody
 * wants. So does a killed `finish`: the next one may have other flags, and begins with a new look.
 */
export function deleteOrphans(machines: MachineRegistry): void {
  const awaited = new Set<string>();
  for (const set of Object.values(machines)) {
    // By length, so that a parent is always seen before its child.
    for (const name of set.unfinished().sort((a, b) => a.length - b.length)) {
      const context = set.contextOf(name);
      if (!context) continue;
      const hasParent = name !== ownerOf(name) && !outlastsTask(set.kind, name);
      if (hasParent && !awaited.has(name.replace(/-\d+$/, ''))) set.delete(name);
      else awaited.add(keyOf(context)).add(('remediation' in context && context.remediation) || '');
    }
  }
}
