import type { TaskStatus } from '../../../engine/read/types.js';
import type { Finding } from '../../../machines/finding.js';
import { sources } from '../../../machines/finding-sources.js';
import { is, taskAt } from '../../../machines/tags.js';
import { needsAttention } from '../../views/phrases.js';
import { askedOf } from '../decide/awaited-choices.js';
import { BudgetForm, settingFor } from '../decide/budget.js';
import { type Choice, hasFailedStep } from '../decide/choice.js';
import { useComments } from '../decide/comments.js';
import { draftOf, Form } from '../decide/form.js';
import { othersOf } from '../decide/other-choices.js';
import { Others } from '../decide/others.js';
import { Unsent } from '../decide/unsent.js';
import { counted, isWave, lineOf, toneOf } from '../format.js';
import { needOf } from '../list/rows.js';
import { Prose, Remedy } from '../parts/links.js';
import { useLink } from '../route.js';
import { Found, Output } from './finding.js';

const headings: Record<ReturnType<typeof needOf>, string> = {
  question: 'Its agent asks',
  approval: 'It waits for your approval',
  step: 'A step needs you',
  blocked: 'It is blocked',
  manual: 'It needs a person',
  checkout: 'It cannot land',
  function: 'It waits for a function',
  budget: 'The budget is used up',
  delivery: 'It waits for a delivery',
};

function headingOf(task: TaskStatus): string {
  if (!needsAttention(task)) return 'Where it stands';
  if (task.reverted) return 'It was reverted';
  return task.state === 'blocked' && task.attempts > 0
    ? `It is blocked after ${counted(task.attempts, 'attempt')}`
    : headings[needOf(task)];
}

const waiving = (task: string, { id }: Finding): Choice => ({
  name: 'Waive',
  about: [id],
  actions: [{ label: 'Waive this finding', decide: () => ({ type: 'waive', task, finding: id }) }],
});

/** A task's open findings. While it is repaired they are folded. */
export function OpenFindings({ task, mayDecide }: { task: TaskStatus; mayDecide: boolean }) {
  const { id, state, path, findings } = task;
  const mayWaive =
    mayDecide && !isWave(task) && (state === 'blocked' || hasFailedStep(task) || is(taskAt(path), 'awaitsRuling'));
  return findings.map((finding, index) => (
    <Found key={finding.id} finding={finding} isOpen={needsAttention(task) && index < 3}>
      {mayWaive && sources[finding.source].waivable && <Form task={id} choice={waiving(id, finding)} />}
    </Found>
  ));
}

/** Where a task stands, why, and what can be decided about it. */
export function Need({ task, mayDecide }: { task: TaskStatus; mayDecide: boolean }) {
  const link = useLink();
  const { id, reason, waiting, findings } = task;
  const comments = useComments(id).filter(({ commit }) => commit === task.work);
  const remedy = (reason ?? waiting)?.remedy;
  const [asked, budget] = mayDecide ? [askedOf(task, comments), settingFor(waiting)] : [[]];
  const line = lineOf({ ...task, title: id });
  const isApproval = waiting?.kind === 'approval';
  const hasControls = asked.length > 0 || budget || isApproval;
  const saysMore = reason !== undefined && !reason.remedy.startsWith(`ashore retry ${id}`);
  // A finding has its own evidence.
  const evidence = findings.some((finding) => finding.evidence === reason?.evidence) ? undefined : reason?.evidence;
  return (
    <section class={`need ${toneOf(task)}`} aria-label="Where it stands">
      <h3>{headingOf(task)}</h3>
      {line !== findings[0]?.title && <Prose text={line} />}
      {evidence && <Output text={evidence} />}
      {task.revertFailure && <Prose text={`It was not reverted: ${task.revertFailure}`} />}
      <OpenFindings task={task} mayDecide={mayDecide} />
      {asked.map((choice) => (
        <Form key={draftOf(id, choice)} task={id} choice={choice} />
      ))}
      {budget && <BudgetForm key={budget.value} {...budget} label="Raise the budget" />}
      {waiting?.kind === 'step' && (
        <p>
          <a href={link({ tab: 'log' })}>See what the step printed</a>
        </p>
      )}
      {isApproval && (
        <a class="button primary" href={link({ tab: 'diff' })}>
          Review the change
        </a>
      )}
      {remedy && needsAttention(task) && (!hasControls || saysMore) && <Remedy text={remedy} />}
      <Unsent task={task} />
      {mayDecide && <Others task={id} choices={othersOf(task)} />}
    </section>
  );
}
