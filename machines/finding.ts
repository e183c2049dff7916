import { z } from 'zod';

const source = z.enum([
  'executor',
  'timeout',
  'stalled',
  'empty',
  'scope',
  'nested',
  'tests',
  'rule',
  'markers',
  'conflict',
  'check',
  'review',
  'rejection',
  'regression',
  'edit',
  'dropped',
  'secret',
  'stray',
  'hook',
  'comment',
  'ci',
  'step',
]);
export type Source = z.infer<typeof source>;

/** Null means that the reviewer gave no severity. */
export const severity = z.enum(['P0', 'P1', 'P2', 'P3']).nullable();

export const finding = z.object({
  id: z.string(),
  source,
  severity,
  title: z.string(),
  evidence: z.string(),
  /** The commit in which it was found. */
  commit: z.string(),
  file: z.string().optional(),
  line: z.number().optional(),
  log: z.string().optional(),
  /** For a conflict, the tasks on the other side. */
  against: z.array(z.string()).optional(),
});
export type Finding = z.infer<typeof finding>;

/** FNV-1a. It tells a task's findings apart, and needs no crypto module. */
function shortHash(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, '0');
}

type Particulars = Pick<Finding, 'title'> &
  Partial<Pick<Finding, 'evidence' | 'file' | 'line' | 'log'>> & {
    /** Everything that the finding covers, where the title does not say. A waiver then accepts that much and no more. */
    extent?: string;
  };

/** The id comes from what is wrong and where, so the same fault in a later commit has the same id. */
export function findingOf(
  source: Source,
  commit: string,
  { title, evidence = '', file, line, log, extent }: Particulars,
): Finding {
  const id = `${source}-${shortHash([file ?? '', title, extent ?? []].flat().join('\0'))}`;
  return {
    id,
    source,
    severity: 'P1',
    title: title.slice(0, 500),
    evidence: evidence.slice(-4000),
    commit,
    file,
    line,
    log,
  };
}

export const isConflict = ({ source }: Finding) => source === 'conflict' || source === 'markers';

export const isFailedCheck = ({ source }: Finding) => source === 'check' || source === 'regression';

/** The task may have asked for what such a finding objects to, so an agent may answer it with a reason. */
export const isQuestion = ({ source }: Finding) => source === 'tests' || source === 'edit' || source === 'dropped';

/** Such a finding is about one run of the executor, so the next run answers it, whatever that run changes. */
export const isAboutExecutor = ({ source }: Finding) => ['executor', 'timeout', 'stalled', 'empty'].includes(source);

/** The same for two rounds that found the same things. Numbers are left out: times and ports differ on every run. */
export function fingerprintOf(findings: Finding[]): string {
  // A reviewer words the same finding anew each time.
  const gist = ({ id, source, evidence }: Finding) =>
    id + (source === 'review' ? '' : evidence.replace(/\b[0-9a-f]{7,}\b|\d+/g, ''));
  return shortHash(findings.map(gist).sort().join('\0'));
}
