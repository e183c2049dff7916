import { defaults } from '../../plan/fill.js';
import type { Plan, Task } from '../../plan/plan.js';
import { barrierOf, repoOfBarrier, waveOf } from '../../plan/waves.js';
import type { Finding } from '../finding.js';
import { blockingIn } from '../review/memory.js';
import type { Fix, WaveContext } from './context.js';

/** One fix for each file that has blocking findings, so that no two of them meet in a file. */
export function planFixes(
  { name, review, fixes, lastFix, waived }: WaveContext,
  changedBy: Record<string, string[]>,
): Fix[] {
  const byFile = new Map<string | null, Finding[]>();
  for (const finding of blockingIn(review, waived))
    byFile.set(finding.file ?? null, [...(byFile.get(finding.file ?? null) ?? []), finding]);
  const wave = [waveOf(name), repoOfBarrier(name) ?? []].flat().join('-');
  return [...byFile].map(([file, findings], index) => ({
    id: `wave${wave}-fix${lastFix + index + 1}`,
    file,
    findings,
    concerns: file !== null && Object.hasOwn(changedBy, file) ? (changedBy[file] ?? []) : [],
    needs: fixes
      .filter((earlier) => earlier.findings.some(({ id }) => findings.some((each) => each.id === id)))
      .map(({ id }) => id),
  }));
}

function promptOf({ findings, needs }: Fix, concerned: Task[]): string {
  const describe = ({ id, severity, title, file, line, evidence }: Finding) =>
    [
      `### ${severity ? `${severity}: ` : ''}${title} (${id})`,
      file && `Where: ${file}${line ? `:${line}` : ''}`,
      evidence,
    ]
      .filter(Boolean)
      .join('\n\n');
  return [
    'A review of work that has landed found the following. Repair each at its cause, and change nothing else.',
    ...findings.map(describe),
    ...(needs.length > 0
      ? [`An earlier repair (${needs.join(', ')}) did not settle this. Find out why before you try again.`]
      : []),
    '## The tasks that this work came from',
    concerned
      .slice(0, 20)
      .map(({ id, title }) => `- ${id}: ${title}`)
      .join('\n'),
  ].join('\n\n');
}

const distinct = <Item>(items: Item[]) => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];

function checksInheritedFrom(tasks: Task[]): Task['verify'] {
  const lists = new Map<string, { verify: Task['verify']; inheritedFrom: string[] }>();
  for (const { id, verify } of tasks) {
    const key = JSON.stringify(verify);
    const list = lists.get(key) ?? { verify, inheritedFrom: [] };
    list.inheritedFrom.push(id);
    lists.set(key, list);
  }
  return [...lists.values()].flatMap(({ verify, inheritedFrom }) =>
    verify.map((check) => ({ ...check, inheritedFrom })),
  );
}

function taskOf(plan: Plan, barrier: string, fix: Fix): Task[] {
  const members = plan.tasks.filter(({ wave, repo }) => wave !== undefined && barrierOf(wave, repo) === barrier);
  const named = members.filter(({ id }) => fix.concerns.includes(id));
  const concerned = named.length > 0 ? named : members;
  const model = concerned.find(({ agent }) => agent) ?? concerned[0];
  if (!model) return [];
  const [first, ...more] = fix.findings;
  // A check that another task has retired must not come back under a new owner.
  const current = concerned.filter(({ id }) => !plan.tasks.some(({ supersedes }) => supersedes.includes(id)));
  return [
    {
      ...model,
      id: fix.id,
      needs: fix.needs,
      run: undefined,
      prompt: promptOf(fix, concerned),
      title:
        more.length > 0
          ? `Fix ${fix.findings.length} review findings${fix.file ? ` in ${fix.file}` : ''}`
          : `Fix: ${first?.title}`,
      agent: model.agent ?? plan.agent ?? plan.waveReview?.by?.[0],
      attempts: model.agent ? model.attempts : (plan.attempts ?? defaults.attempts),
      files: concerned.every(({ files }) => files)
        ? distinct(concerned.flatMap(({ files }) => files ?? []))
        : undefined,
      verify: checksInheritedFrom(current),
      lock: distinct(concerned.flatMap(({ lock }) => lock)),
      supersedes: [],
      requires: [],
      forbids: [],
      requirements: {},
      allowEmpty: false,
      allowTestChanges: false,
    },
  ];
}

/** The plan, and after its own tasks those that wave reviews have added. */
export function withFixes(plan: Plan, waves: Iterable<{ context: WaveContext }>): Plan {
  const added = [...waves].flatMap(({ context: { name, fixes } }) => fixes.flatMap((fix) => taskOf(plan, name, fix)));
  const fresh = added.filter(({ id }) => !plan.tasks.some((task) => task.id === id));
  return fresh.length === 0 ? plan : { ...plan, tasks: [...plan.tasks, ...fresh] };
}
