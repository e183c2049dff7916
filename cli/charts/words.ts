// What each state means, in words. A name means the same in every machine, unless it is listed with its machine or group.

/**
 * What happens in the state, and what has happened once it is left in the usual way. The third part has other words for
 * that, by the name of the state that comes next.
 */
type Words = [doing: string, done?: string, unless?: Record<string, string>];

const interrupted = { queued: 'was interrupted', choosing: 'was interrupted' };
const unreachable = { waiting: 'the source could not be reached' };

const words: Record<string, Words> = {
  pending: ['waiting to start', 'taken up'],
  allocating: ['getting a workspace'],
  executing: ['doing the work'],
  accepting: ['checks, review, landing'],
  reverting: ['taking it off the branch'],
  blocked: ['needs a decision', 'went on'],
  landed: ['on the branch', 'went on'],
  answered: ['has answered'],
  skipped: ['given up'],

  queued: ['waiting for its turn', 'got its turn'],
  planning: ['running the steps at the start', 'the steps at the start ended'],
  probing: ['checking without the change', 'checked without the change'],
  collecting: ['committing late edits', 'looked for late edits'],
  basing: ['moving to the tip', 'starts from the tip'],
  preparing: ['setting up a workspace', 'the workspace is ready', interrupted],
  waiting: ['waiting out a fault', 'tried again'],
  stopping: ['stopping its jobs', 'its jobs have stopped'],
  lending: ['handing over a worktree', 'handed over a worktree', interrupted],
  clearing: ['asking if an agent may start', 'an agent may start'],
  implementing: ['the executor is at work', 'the executor ended'],
  remediating: ['repairing the findings', 'the repair ended'],
  committing: ['committing the work', 'nothing new to commit'],
  fault: ['waiting out a fault', 'tried again'],
  commit: ['waiting to commit again', 'tried again'],
  limit: ["waiting out an agent's limit", 'asked again'],
  budget: ['waiting for more budget', 'asked again'],
  login: ['waiting for a login', 'asked again'],
  manual: ['waiting for a person', 'went on'],
  claimed: ['a person is at work', 'handed back'],
  question: ['waiting for an answer', 'answered'],
  regenerating: ['making generated files', 'made the generated files', interrupted],
  generating: ['making generated files', 'ran the generators', interrupted],
  refreshing: ['moving to the tip', 'tried it on the tip'],
  inspecting: ['reading the commit', 'inspection found nothing'],
  comparing: ['looking for edited checks', 'compared it with its base'],
  hooking: ["running git's hooks", 'ran the hooks', interrupted],
  verifying: ['running the checks', 'left to the merge queue', interrupted],
  proving: ['testing without the change', 'tested without the change', interrupted],
  previewing: ['running the final checks', 'ran the final checks', interrupted],
  retesting: ['running the unedited checks', 'ran the unedited checks', interrupted],
  judging: ['a judge reads the edits', 'the judge gave no verdict'],
  ruling: ['waiting for your ruling', 'ruled on'],
  assessing: ['sizing up the change', 'sized up the change'],
  reviewing: ['reviewers read the change', 'the review ended'],
  stepping: ["running the plan's steps", 'the steps ended', interrupted],
  approving: ['waiting for your approval', 'decided'],
  landing: ['in the merge queue', 'left the merge queue'],
  yielding: ['letting another task go first', 'got its turn'],
  following: ['waiting for earlier reverts', 'the earlier reverts ended'],

  passed: ['has passed', 'went on'],
  failed: ['did not pass'],
  gaveOut: ['a fault did not pass'],
  stopped: ['was stopped'],
  heldUp: ['waiting for an agent', 'asked again'],
  attending: ['its job runs', 'its job ended'],
  choosing: ['choosing the checks', 'chose the checks'],
  locking: ["waiting for the check's locks", 'may start the check'],
  running: ['its job runs', 'its job ended', interrupted],
  criticising: ['a critic looks for gaps', 'the critic ended'],
  challenging: ['a skeptic tests the findings', 'the skeptic ended'],
  noVerdict: ['came to no verdict'],
  silent: ['gave no answer'],
  claiming: ['claiming the attempt', 'claimed the attempt', { stale: 'the attempt was out of date' }],
  settling: ['waiting for the gates', 'the gates have judged it'],
  settled: ['judged by the gates'],
  stale: ['was out of date'],
  merging: ['merging with the tip', 'merged with the tip'],
  checking: ['running the checks', 'the checks ended'],
  inLine: ['waiting for those ahead', 'its turn came', { stopped: 'left the line' }],
  confirming: [
    'confirming the tip',
    'the tip was as expected',
    { queued: 'the tip had moved', outdated: 'it had changed' },
  ],
  advancing: [
    'moving the branch',
    'moved the branch',
    { queued: 'the tip had moved', checkedOut: 'the branch is checked out', stopped: 'could not move the branch' },
  ],
  checkedOut: ['the branch is checked out', 'the branch is free'],
  conflicted: ['has a conflict'],
  undelivered: ['waiting for the delivery', 'the work was delivered'],
  locating: ['finding the commit', 'found the commit'],
  awaitingSignal: ['waiting for a signal', 'got its signal'],

  'run.starting': ['before any task'],
  resolving: ['finding the base', 'found the base'],
  refused: ['the base failed its checks', 'tried again'],
  branching: ['making the branch', 'made the branch'],
  'run.running': ['running tasks', 'no more could run'],
  'run.waiting': ['nothing can run for now', 'resumed'],
  'run.blocked': ['something is blocked', 'resumed'],
  done: ['all is done', 'resumed'],

  gathering: ["gathering the wave's work", "gathered the wave's work"],
  attributing: ['assigning the findings', 'assigned the findings'],
  fixing: ['waiting for the fixes', 'the fixes have ended'],
  reopened: ['has gained a task', 'went on'],

  looking: ['looking at the remote', 'looked at the remote'],
  building: ['merging with the base', 'tried it on the base'],
  proposed: ['waiting to be checked', 'got its turn'],
  ready: ['waiting to be published', 'got its turn'],
  publishing: ['publishing the work', 'had its turn to publish'],
  probingParting: ['checking an earlier base', 'checked an earlier base'],
  'delivery.attending': ['handling feedback', 'looked at the feedback'],
  calling: ['calling for a person', 'called for a person'],
  replying: ['replying to feedback', 'had its turn to reply'],
  'delivery.merging': ['merging the pull request', 'asked for the merge'],
  retiring: ['removing its branch', 'tidied up its branch'],
  absorbing: ['taking the base in', 'took the base in'],
  open: ['its pull request is open', 'looked for news'],
  answering: ['a follow-up is at work', 'looked for news'],
  'delivery.waiting': ['something is in its way', 'tried again'],
  withdrawing: ['closing its pull request', 'had its turn to close it'],
  delivered: ['the base has it'],
  overtaken: ['the base has moved'],
  withdrawn: ['is withdrawn'],

  'issue.following': ['following its task', 'there was news'],
  obeying: ['doing what the source asks', 'did what the source asks', unreachable],
  telling: ['telling the source', 'told the source', unreachable],
  closing: ['closing the issue', 'closed the issue', unreachable],
  closed: ['is closed'],

  routing: ['choosing the route'],
  reconfirming: ['confirming the result'],
  finished: ['is delivered'],
  outdated: ['must start over'],
  stoppingWork: ['stopping all work'],
  movingRefs: ["moving the run's refs"],
  releasing: ['freeing the worktrees'],
  movingFolder: ["moving the run's folder"],
  sweeping: ['removing what is left'],
  archived: ['is archived'],
  opening: ['recovering'],
  serving: ['at work'],
  idle: ['no effect is running'],
  revising: ['storing an edited plan'],
  reloading: ['opening on a new plan'],
};

const nameOf = (path: string) => path.slice(path.lastIndexOf('.') + 1);

export const wordsFor = (kind: string, path: string): Words | undefined =>
  words[`${kind}.${path}`] ?? words[nameOf(path)];

export const doingIn = (kind: string, path: string) => wordsFor(kind, path)?.[0] ?? nameOf(path);

export function doneIn(kind: string, path: string, next: string): string {
  const [, done = 'went on', unless] = wordsFor(kind, path) ?? [];
  return unless?.[nameOf(next)] ?? done;
}
