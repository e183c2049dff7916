import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import type { TaskStatus } from '../../../engine/read/types.js';
import { Prose, TaskLinks, WebLink } from '../parts/links.js';
import { usePage } from '../store.js';
import { Found } from './finding.js';

const lines = (texts: string[]) => texts.map((text) => <Prose key={text} text={text} />);

/** What is known of a task, besides where it stands. */
export function Facts({ task }: { task: TaskStatus }) {
  const tasks = usePage(({ tasks }) => tasks);
  const dependents = useMemo(
    () => [...tasks.values()].flatMap(({ id, needs }) => (needs.includes(task.id) ? id : [])),
    [tasks, task.id],
  );
  const { summary, needs, source, delivery, steps = [], assumptions, knownIssues, unverified, flaky, worktree } = task;
  const facts: Record<string, ComponentChildren[]> = {
    'It said': lines(summary ? [summary] : []),
    'It assumed': lines(assumptions),
    'Known issues': [
      ...knownIssues.map((finding) => <Found key={finding.id} finding={finding} />),
      ...lines(unverified.map((title) => `unverified: ${title}`)),
    ],
    'Not checked': lines(task.checked ? [] : ['No check and no review judges this task.']),
    'Flaky checks': lines(flaky),
    Steps: lines(
      steps.map(({ id, at, state, summary }) => `${id} (at ${at}): ${state}${summary ? `. ${summary}` : ''}`),
    ),
    Needs: needs.length > 0 ? [<TaskLinks key="" ids={needs} />] : [],
    'Needed by': dependents.length > 0 ? [<TaskLinks key="" ids={dependents} />] : [],
    Source: source?.url ? [<WebLink key="" url={source.url} />] : [],
    'Pull request': delivery?.url ? [<WebLink key="" url={delivery.url} />, ` (${delivery.state})`] : [],
    Worktree: lines(worktree ? [worktree] : []),
  };
  return (
    <dl class="facts">
      {Object.entries(facts).map(
        ([name, content]) =>
          content.length > 0 && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{content}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
