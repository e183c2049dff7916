import type { ListedCheck } from '../../machines/check/selection.js';

/**
 * A list's checks share one workspace, and so one worker. With one label among them, the whole list goes to a worker
 * that has it. With several, each label gets a pass of its own, with the unlabelled checks that come before its last.
 */
export function inPasses(checks: ListedCheck[]): Array<ListedCheck & { isLast: boolean }> {
  const labels = [...new Set(checks.flatMap(({ on }) => on ?? []).reverse())].reverse();
  const passes = labels.map((label) => {
    const end = label === labels.at(-1) ? checks.length : checks.findLastIndex(({ on }) => on === label) + 1;
    return checks.slice(0, end).flatMap((check) => ((check.on ?? label) === label ? { ...check, on: label } : []));
  });
  return (labels.length > 0 ? passes : [checks]).flatMap((pass) =>
    pass.map((check, index) => ({ ...check, isLast: index === pass.length - 1 })),
  );
}
