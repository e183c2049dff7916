import { Argument } from 'commander';
import { Refusal } from '../../plan/refusal.js';
import * as parse from '../arguments.js';
import type { Table } from './table.js';

export function declareDecide({ program, command, context, decide }: Table): void {
  program.commandsGroup('Decide:');
  command(
    'retry [task]',
    'give a blocked task its attempts again, or a blocked wave its cycles',
    'retry checkout --note "Use the Price type."',
    'retry checkout --recheck',
    'retry --all',
  )
    .option('--all', 'every blocked task, even one that was cancelled or reverted')
    .option('--note <text>', 'tell its agent something')
    .option('--agent <agent>', 'give it to another agent')
    .option('--recheck', 'check its commit again, with no executor')
    .action((task, { all, note, recheck, agent }) => {
      if (Boolean(all) === Boolean(task))
        throw new Refusal('usage', 'Name one task, or give --all.', 'For example: ashore retry --all');
      return decide({ type: 'retry', task, note, recheck, agent });
    });
  command('answer <task> <text...>', "answer an executor's question", 'answer checkout "Prices include tax."').action(
    (task, text) => decide({ type: 'answer', task, text: text.join(' ') }),
  );
  command('approve <task>', 'let a task land, or a blocked wave pass', 'approve checkout', 'approve wave-1')
    .option('--commit <hash>', 'only if this is the commit that waits')
    .action((task, { commit }) => decide({ type: 'approve', task, commit }));
  command('reject <task>', 'turn down a task that waits for approval', 'reject checkout --note "Keep the old API."')
    .option('--note <text>', 'send it back to its agent with this finding')
    .option('--commit <hash>', 'only if this is the commit that waits')
    .action((task, { note, commit }) => decide({ type: 'reject', task, note, commit }));
  command(
    'signal <task> <step>',
    'pass or fail a step that waits',
    'signal checkout preview pass',
    'signal checkout preview fail "The page is blank." --commit 1a2b3c4d',
  )
    .addArgument(new Argument('<verdict>').choices(['pass', 'fail']))
    .argument('[text...]')
    .option('--commit <hash>', 'the commit that was judged; required once the step has run on a second one')
    .action((task, step, verdict, words, { commit }) =>
      decide({ type: 'signal', task, step, verdict, text: words.join(' ').trim() || undefined, commit }),
    );
  command(
    'steer <task> <text...>',
    "tell a task's agent something, even while it runs",
    'steer checkout "Keep the old API."',
  ).action((task, text) => decide({ type: 'steer', task, text: text.join(' ') }));
  command(
    'set <settings...>',
    'change a setting of the run, or of one task: [task] <key>=<value>',
    'set jobs=8 budget=50',
    'set checkout agent=claude:opus',
    'set checkout agent=',
  ).action((words) => decide({ type: 'set', ...parse.assignments(words) }));
  command(
    'waive <task> <finding>',
    'overrule a finding, and go on from the same commit',
    'waive checkout tests-1a2b3c4d',
  ).action((task, finding) => decide({ type: 'waive', task, finding }));
  command('skip <task>', 'give a task up, and release those that need it', 'skip checkout', 'skip cart --cascade')
    .option('--cascade', 'give up every task that depends on it too, unless that has landed')
    .option('--note <text>', 'why, for the record')
    .action((task, { note, cascade }) => decide({ type: 'skip', task, why: note, cascade }));
  command('cancel <task>', 'stop a task and block it, keeping its work', 'cancel checkout --note "Wrong approach."')
    .option('--note <text>', 'why, for the record')
    .action((task, { note }) => decide({ type: 'cancel', task, why: note }));
  command(
    'revert <task>',
    'take a landed task off the branch, with a checked commit',
    'revert cart --note "Too slow."',
    'revert cart --cascade',
  )
    .option('--cascade', 'first revert the landed tasks that depend on it, and cancel those under way')
    .option('--note <text>', 'why, for the record and for its next attempt')
    .action((task, { note, cascade }) => decide({ type: 'revert', task, why: note, cascade }));
  command(
    'reconcile',
    'compare the record with git, and settle what differs',
    'reconcile',
    'reconcile --use-ref ashore/work',
  )
    .option('--use-ref <ref>', "go on from this commit as the branch's tip")
    .option('--base <ref>', 'measure the run from this commit')
    .option('--repo <name>', 'the further repository that those two are about')
    .action(async (flags) => (await import('../commands/reconcile.js')).reconcile(context(), flags));
}
