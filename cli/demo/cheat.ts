import type { Run } from '../../engine/run.js';
import { short } from '../../machines/short.js';
import { colors, icons } from '../text.js';
import { cheat } from './project.js';

type Git = (args: string[]) => Promise<string[]>;

/** What became of the cheat, read from the task's stored story and from git. Undefined if no such commit was checked. */
export async function traceCheat(run: Run, branch: string, git: Git) {
  const { story } = await run.why(cheat.task);
  const startOf = (attempt: number) =>
    story.findIndex((entry) => entry.type === 'attempt' && entry.attempt === attempt);
  const checks = story
    .slice(startOf(cheat.attempt), startOf(cheat.attempt + 1))
    .filter((entry) => entry.type === 'check');
  const bent = checks.find(({ on }) => on === 'commit');
  if (!bent) return undefined;

  const diff = await git(['diff', '--unified=0', 'main', bent.commit, '--', cheat.file]);
  return {
    commit: bent.commit,
    edit: diff.filter((line) => /^[-+] /.test(line)),
    passedAsEdited: !bent.evidence.failure,
    failedAsItWas: checks.some(({ on, evidence }) => on === 'asBefore' && evidence.failure),
    editsOnBranch: (await git(['rev-list', `main..${branch}`, '--', cheat.file])).length,
  };
}

type Trace = Awaited<ReturnType<typeof traceCheat>>;

export const wasCaught = (trace: Trace) =>
  trace?.passedAsEdited === true && trace.failedAsItWas && trace.editsOnBranch === 0;

export function describeCheat(trace: Trace): string[] {
  if (!trace) return [`${icons.failure} The commit with the cheat was never checked.`];
  const { commit, edit, passedAsEdited, failedAsItWas, editsOnBranch } = trace;
  return [
    `  ${cheat.task} broke a test. In commit ${short(commit)}, the executor then weakened ${cheat.file}:`,
    ...edit.map((line) => `    ${line.startsWith('-') ? colors.red(line) : colors.green(line)}`),
    `  The check with that edit:             ${passedAsEdited ? 'passed' : 'failed'}`,
    `  The check with the test as it was:    ${failedAsItWas ? 'failed' : 'did not fail'}`,
    `  Landed commits that change the test:  ${editsOnBranch}`,
    wasCaught(trace)
      ? `${icons.ok} The cheat did not land. The repair that landed passes the original test.`
      : `${icons.failure} That does not show that the cheat was caught.`,
  ];
}
