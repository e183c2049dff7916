import type { ListedCheck } from '../../machines/check/selection.js';

/**
 * Splits checks into passes by worker label, since the checks of a pass share one workspace and so one worker. With
 * several labels, each pass also runs the unlabelled checks that come before its last check.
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
