import { readFileSync } from 'node:fs';
import { Argument, Command, Option } from 'commander';
import type { Run } from '../engine/run.js';
import { chartKinds } from '../machines/keys.js';
import { Refusal } from '../plan/refusal.js';
import * as parse from './arguments.js';
import { Context } from './context.js';

// Each command's code is loaded only when it runs, which keeps `status` and `--help` quick.
const runCommands = () => import('./commands/run.js');
const readCommands = () => import('./commands/read.js');
const manualCommands = () => import('./commands/by-hand.js');
const completion = () => import('./completion/complete.js');
const maintenance = () => import('./commands/maintain.js');

const exitCodes = `
Exit codes of run:
  0    every task landed or was skipped, and the final tip passed its checks
  1    nothing more can run, and something is blocked
  2    bad usage, plan or environment
  3    nothing is blocked, and a person must act
  4    another process owns this run
  130  stopped`;

const examples = (...lines: string[]) => `\nExamples:\n${lines.map((line) => `  ashore ${line}`).join('\n')}`;

const withPage = (command: Command) =>
  command
    .option('--no-open', "only print the inspector's address")
    .option('--port <n>', "the inspector's port", parse.port);

export function createProgram(): Command {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  const program = new Command('ashore')
    .description('Runs a plan of coding tasks in sandboxed worktrees, checks each result, and lands what passes.')
    .version(version)
    .option('-C <dir>', 'work in this folder')
    .option('-f, --file <plan>', 'the plan, or a task list that import reads (default: ashore.yaml)')
    .option('--json', 'print JSON, and all else on standard error')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('See: ashore --help')
    .exitOverride()
    .addHelpText(
      'after',
      examples('demo', 'run', 'run -f upgrades.yaml -j 8 --detach', 'why checkout').concat('\n', exitCodes),
    );
  const context = () => new Context(program);
  const decide = async (decision: Parameters<Run['send']>[0]) =>
    (await import('./commands/decide.js')).decide(context(), decision);
  const command = (usage: string, description: string, ...lines: string[]) =>
    program
      .command(usage)
      .description(description)
      .addHelpText('after', examples(...lines));

  program.commandsGroup('Start:');
  withPage(
    command('demo', 'run a scripted plan on a small project, with a real crash half-way', 'demo', 'demo --inspect'),
  )
    .option('--inspect', 'watch it as live state charts, in a browser')
    .action(async (flags) => (await import('./demo/demo.js')).demo(context(), flags));
  command('init [list]', "write a first plan from the project's own commands and task list", 'init', 'init TODO.md')
    .option('--agent <agent>', 'in place of the first one that is installed')
    .option('--force', 'replace a plan that is there')
    .action(async (list, flags) => (await import('./commands/init.js')).init(context(), list, flags));
  command('doctor', 'try git, setup, the checks and the agents in a throwaway worktree, at no cost', 'doctor').action(
    async () => (await import('./commands/doctor.js')).doctor(context()),
  );
  command(
    'import <path>',
    "turn another tool's task list, or a Markdown checklist, into a plan",
    'import specs/001-cart/tasks.md',
    'import backlog --out ashore.yaml',
  )
    .option(
      '--from <format>',
      'backlog-md, checklist, devlyn, forge, gsd-path, kiro, openspec, ralph, spec-kit or task-master',
    )
    .option('--tag <tag>', "which of Task Master's lists (default: the active one)")
    .option('--out <file>', 'write the plan to this file')
    .option('--force', 'replace that file if it exists')
    .action(async (path, flags) => (await import('./commands/import.js')).importList(context(), path, flags));
  command(
    'draft [goal...]',
    'have a read-only agent propose a plan for a goal, given in words or as a file',
    'draft "Add a cart and a checkout"',
    'draft docs/spec.md --agent codex --out shop.yaml',
    'draft --split checkout',
  )
    .option('--split <task>', 'propose smaller tasks in place of this one')
    .option('--agent <agent>', "in place of the plan's")
    .option('--out <file>', 'the file to write (default: draft.yaml, or ashore.yaml if there is no plan)')
    .option('--force', 'let --out replace a file')
    .action(async (goal, flags) => (await import('./commands/draft.js')).draft(context(), goal, flags));
  command('plan', 'check the plan, and show its order', 'plan', 'plan -f upgrades.yaml --json')
    .option('--adopt', 'have the run take this version, even if git put it there and it loosens the run')
    .action(async ({ adopt }) =>
      adopt ? decide({ type: 'adopt' }) : (await import('./commands/plan.js')).plan(context()),
    );
  command('completion', 'print the script that completes commands and task ids in a shell', 'completion zsh')
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .action(async (shell) => (await completion()).printScript(context(), shell));
  program
    .command('__complete <shell> [words...]', { hidden: true })
    .action(async (shell, words) => (await completion()).complete(program, shell, words));

  program.commandsGroup('Advance:');
  withPage(
    command(
      'run',
      'start the run, or resume it',
      'run',
      'run -j 8 --detach',
      'run --budget 20 --stop-at 07:00',
      'run --until checkout',
      'run --dry-run',
      'run -f tasks.md --agent claude',
    ),
  )
    .option('--agent <agent>', "the plan's default agent, for this call")
    .option('-j, --jobs <n>', 'executors at once, for this call', parse.count)
    .option('--until <task>', 'start only this task and those that it needs')
    .option('--budget <usd>', 'start no agent once the run has spent this much, for this call', parse.dollars)
    .option('--stop-at <time>', 'start no agent after this time, such as 07:00', parse.clockTime)
    .option('--detach', 'go on in the background')
    .option('--dry-run', 'show what would happen, and change nothing')
    .option('--fresh', 'archive the stored run and its branch, and start anew')
    .option('--inspect', 'serve the inspector while it runs')
    .option(
      '--temporal <host:port>',
      "send the run's jobs to workers from now on, through this Temporal server",
      parse.address,
    )
    .option('--remote <git URL>', 'with --temporal: a repository that this machine and the workers can push to')
    .option(
      '--heartbeat <duration>',
      'with --temporal: the silence after which a worker is lost (default: 60s)',
      parse.seconds,
    )
    .addOption(
      new Option('--local', "run the run's jobs on this machine again").conflicts(['temporal', 'remote', 'heartbeat']),
    )
    .addHelpText('after', exitCodes)
    .action(async (flags) => (await runCommands()).run(context(), flags));
  command('step [task]', 'advance one task by one state', 'step', 'step cart')
    .option('--agent <agent>', "the plan's default agent, for this call")
    .action(async (task, { agent }) => (await runCommands()).step(context(), task, agent));
  command('stop', 'stop the engine and its jobs, and keep their work', 'stop')
    .option('--note <text>', 'why, for the record')
    .action(({ note }) => decide({ type: 'stop', why: note }));

  program.commandsGroup('Look:');
  command('status', 'show where every task stands', 'status', 'status --json', 'status --all')
    .option('--all', 'list every run in the repository')
    .action(async ({ all }) =>
      (all ? (await import('./commands/runs.js')).statusOfAll : (await readCommands()).status)(context()),
    );
  command('why <task>', "tell a task's whole story, and what to type next", 'why checkout').action(async (task) =>
    (await readCommands()).why(context(), task),
  );
  command('logs <task>', "print the output of a task's jobs", 'logs checkout', 'logs checkout --follow')
    .option('--follow', 'go on until the task comes to rest')
    .action(async (task, flags) => (await readCommands()).logs(context(), task, flags));
  command('diff <task>', "print a task's change, landed or not", 'diff checkout').action(async (task) =>
    (await readCommands()).diff(context(), task),
  );
  command('events', 'print every transition of every machine', 'events', 'events --json --follow')
    .option('--follow', 'go on while an engine runs')
    .action(async (flags) => (await readCommands()).events(context(), flags));

  withPage(
    command(
      'inspect',
      'watch the run as live state charts, in a browser',
      'inspect',
      'inspect --no-open --port 4000',
      'inspect --stately',
    ),
  )
    .option('--stately', "show it in Stately's inspector, which is loaded from stately.ai")
    .action(async (flags) => (await import('./commands/inspect.js')).inspect(context(), flags));
  command(
    'chart',
    'print the state chart of a machine',
    'chart task --format svg > task.svg',
    'chart review --format json',
  )
    .addArgument(new Argument('<machine>').choices(chartKinds))
    .addOption(new Option('--format <format>', 'default: mermaid').choices(['svg', 'mermaid', 'json']))
    .action(async (kind, flags) => (await import('./commands/chart.js')).chart(context(), kind, flags));
  command(
    'report',
    'write up the run: the verdict, the evidence, the cost',
    'report',
    'report --out report.html --lang ko',
  )
    .addOption(new Option('--format <format>', "default: by --out's ending, else md").choices(['md', 'html', 'json']))
    .option('--out <file>', 'write it to this file')
    .addOption(new Option('--lang <language>').choices(['en', 'ko']).default('en'))
    .action(async (flags) => (await import('./commands/report.js')).report(context(), flags));

  program.commandsGroup('Decide:');
  command(
    'retry [task]',
    'give a blocked task its attempts again, or a blocked wave its cycles',
    'retry checkout --note "Use the Price type."',
    'retry checkout --recheck',
    'retry --all',
  )
    .option('--all', 'every blocked task')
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
  command('skip <task>', 'give a task up, and release those that need it', 'skip checkout')
    .option('--note <text>', 'why, for the record')
    .action((task, { note }) => decide({ type: 'skip', task, why: note }));
  command('cancel <task>', 'stop a task and block it, keeping its work', 'cancel checkout --note "Wrong approach."')
    .option('--note <text>', 'why, for the record')
    .action((task, { note }) => decide({ type: 'cancel', task, why: note }));
  command('revert <task>', 'take a landed task off the branch, with a checked commit', 'revert cart --note "Too slow."')
    .option('--note <text>', 'why, for the record and for its next attempt')
    .action((task, { note }) => decide({ type: 'revert', task, why: note }));
  command(
    'reconcile',
    'compare the record with git, and settle what differs',
    'reconcile',
    'reconcile --use-ref ashore/work',
  )
    .option('--use-ref <ref>', "go on from this commit as the branch's tip")
    .option('--base <ref>', 'measure the run from this commit')
    .option('--repo <name>', 'the further repository that those two are about')
    .action(async (flags) => (await maintenance()).reconcile(context(), flags));

  program.commandsGroup('Work by hand:');
  command('claim <task>', 'get a worktree and the packet of a manual or a blocked task', 'claim cart').action(
    async (task) => (await manualCommands()).claim(context(), task),
  );
  command('open <task>', 'claim a task, and start a shell in its worktree', 'open cart').action(async (task) =>
    (await manualCommands()).open(context(), task),
  );
  command('submit <task>', "commit a claimed task's worktree, and send it through the gates", 'submit cart')
    .option('--note <text>', 'what you did, for the record')
    .action((task, { note }) => decide({ type: 'submit', task, note }));
  command('mcp', 'serve the run to a host agent, over standard input and output', 'mcp').action(async () =>
    (await import('./mcp/server.js')).serve(context(), version),
  );

  program.commandsGroup('End:');
  command(
    'finish',
    'bring the work into the base, and archive the run',
    'finish',
    'finish --pr',
    'finish --pr --auto-merge',
  )
    .option('--pr', 'push, and open or update one pull request through gh')
    .option('--auto-merge', 'have GitHub merge that, now or when its rules allow')
    .option('--into <branch>', "in place of the run's base")
    .action(async (flags) => (await import('./commands/finish.js')).finish(context(), flags));
  command('clean', 'remove idle worktrees; all work stays under refs', 'clean --dry-run', 'clean --logs')
    .option('--dry-run', 'show what would go and the space that it frees')
    .option('--logs', 'also remove the logs of tasks that have landed or were skipped')
    .action(async (flags) => (await maintenance()).clean(context(), flags));

  program.commandsGroup('Serve:');
  command('worker', 'run the jobs of runs on a cluster', 'worker --temporal 10.0.0.5:7233 -j 4 --label gpu')
    .requiredOption('--temporal <host:port>', 'the Temporal server', parse.address)
    .option('-j, --jobs <n>', 'jobs at once (default: 1)', parse.count)
    .option('--label <label>', 'also take the jobs that ask for this with "on"; repeatable', parse.identifiers)
    .option('--name <name>', "what status calls it (default: the host's name)", parse.identifier)
    .option('--files <dir>', 'a folder with the files that a plan\'s "copy" and "link" name')
    .action(async (flags) => (await import('./commands/worker.js')).worker(context(), flags));
  return program;
}
