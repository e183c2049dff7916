import { Argument } from 'commander';
import { type Table, withPage } from './table.js';

const completion = () => import('../completion/complete.js');

export function declareStart({ program, command, context, decide }: Table): void {
  program.commandsGroup('Start:');
  withPage(
    command(
      'demo',
      'run a scripted plan on a small project, with a real crash and a cheat that is caught',
      'demo',
      'demo --inspect',
    ),
  )
    .option('--inspect', 'watch it as live state charts, in a browser')
    .action(async (flags) => (await import('../demo/demo.js')).demo(context(), flags));
  command('init [list]', "write a first plan from the project's own commands and task list", 'init', 'init TODO.md')
    .option('--agent <agent>', 'in place of the first one that is installed')
    .option('--force', 'replace a plan that is there')
    .action(async (list, flags) => (await import('../commands/init.js')).init(context(), list, flags));
  command('doctor', 'try git, setup, the checks and the agents in a throwaway worktree, at no cost', 'doctor').action(
    async () => (await import('../commands/doctor.js')).doctor(context()),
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
    .action(async (path, flags) => (await import('../commands/import.js')).importList(context(), path, flags));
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
    .action(async (goal, flags) => (await import('../commands/draft.js')).draft(context(), goal, flags));
  command('plan', 'check the plan, and show its order', 'plan', 'plan -f upgrades.yaml --json')
    .option('--adopt', 'have the run take this version, even if git put it there and it loosens the run')
    .action(async ({ adopt }) =>
      adopt ? decide({ type: 'adopt' }) : (await import('../commands/plan.js')).plan(context()),
    );
  command('completion', 'print the script that completes commands and task ids in a shell', 'completion zsh')
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .action(async (shell) => (await completion()).printScript(context(), shell));
  program
    .command('__complete <shell> [words...]', { hidden: true })
    .action(async (shell, words) => (await completion()).complete(program, shell, words));
}
