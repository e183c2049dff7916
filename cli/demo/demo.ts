import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { openRun, type Run } from '../../engine/run.js';
import { shellWord } from '../../plan/shell.js';
import { type InspectFlags, inspectAlongside, serveUntilStopped } from '../commands/inspect.js';
import type { Context } from '../context.js';
import { colors, counted, icons } from '../text.js';
import { describeCheat, traceCheat, wasCaught } from './cheat.js';
import { cheat, notes, planFor, slow, startingFiles } from './project.js';

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

interface Start {
  task: string;
  attempt: number;
  pid: number;
}

/** Creates the project in a temporary folder, isolated from the user's git settings and state folder. */
async function createFixture(pause: number) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'ashore-demo-')));
  const project = join(folder, 'shop');
  const inherited = Object.entries(process.env).filter(([name]) => !/^(GIT_|NODE_TEST_)/.test(name));
  const PATH = `${join(process.execPath, '..')}:${process.env.PATH}`;
  const env = {
    ...Object.fromEntries(inherited),
    PATH,
    GIT_CONFIG_GLOBAL: '/dev/null',
    XDG_STATE_HOME: join(folder, 'state'),
  };
  const inProject = execa({ cwd: project, env, extendEnv: false });

  mkdirSync(project);
  const plan = stringify(planFor(`node ${shellWord(here('./executor.js'))} ${shellWord(folder)}`, pause));
  for (const [path, text] of Object.entries({ ...startingFiles, 'ashore.yaml': plan }))
    writeFileSync(join(project, path), text);
  await inProject`git init --quiet --initial-branch=main`;
  await inProject`git config user.name ${'ashore demo'}`;
  await inProject`git config user.email demo@example.invalid`;
  await inProject`git add --all`;
  await inProject`git commit --quiet -m ${'Start the shop'}`;

  const log = join(folder, notes.starts);
  writeFileSync(log, '');
  const startLines = () => readFileSync(log, 'utf8').split('\n').slice(0, -1);
  const starts = (): Start[] => startLines().map((line) => JSON.parse(line));
  return { folder, project, inProject, starts };
}

type Fixture = Awaited<ReturnType<typeof createFixture>>;

/** Starts a real engine, and returns once `isReached` holds or that engine has ended. */
async function startEngine({ inProject }: Fixture, context: Context, isReached: () => Promise<boolean> | boolean) {
  const engine = inProject({ reject: false, all: true })`${process.execPath} ${here('../../bin/ashore.cjs')} run`;
  let isOver = false;
  const ended = (async () => {
    for await (const line of engine.iterable({ from: 'all' })) context.say(colors.dim(`  ${line}`));
    isOver = true;
    return await engine;
  })();
  while (!isOver && !(await isReached())) await sleep(50);
  return { pid: engine.pid, kill: () => engine.kill('SIGKILL'), ended };
}

async function gatherEvidence(fixture: Fixture, run: Run) {
  const status = await run.status();
  const format = '--format=%(trailers:key=Ashore-Task,valueonly)';
  const git = async (args: string[]) => (await fixture.inProject({ lines: true })`git ${args}`).stdout;
  const landed = await git(['log', format, `main..${status.branch}`]);
  const tasks = status.tasks.map(({ id, attempts }) => ({
    id,
    attempts,
    starts: fixture.starts().filter(({ task }) => task === id).length,
    commits: landed.filter((task) => task === id).length,
  }));
  const isOnce = tasks.every(({ attempts, starts, commits }) => starts === attempts && commits === 1);
  return { status, tasks, isOnce: isOnce && status.state === 'done', trace: await traceCheat(run, status.branch, git) };
}

export async function demo(context: Context, flags: InspectFlags & { inspect?: boolean }): Promise<void> {
  const heading = (text: string) => context.say(`\n${colors.bold(text)}`);
  const fixture = await createFixture(flags.inspect ? 1.5 : 0);
  const run = await openRun({ repo: fixture.project });
  context.say(`A small project with a plan of three tasks is in ${fixture.project}`);
  context.say(
    'The executor is scripted, and so is the reviewer: no model, no account, no network. Git, the checks, the crash and the cheat are real.',
  );

  const view = `#task=${slow.task}&tab=chart`;
  const inspector = flags.inspect
    ? await inspectAlongside(context, { repo: fixture.project }, { ...flags, view })
    : undefined;
  if (inspector) {
    const url = inspector.url + view;
    context.printResult({ url }, () => 'The run starts when that page is open, or in 20 seconds.');
    await Promise.race([inspector.visited, sleep(20_000, undefined, { ref: false })]);
  }

  heading('1. ashore run');
  const slowStart = () => fixture.starts().find(({ task, attempt }) => task === slow.task && attempt === slow.attempt);
  const first = await startEngine(fixture, context, () => slowStart() !== undefined);
  first.kill();
  const { signal } = await first.ended;
  heading(`2. kill -9 ${first.pid}`);
  context.say(`  The engine died of ${signal} while process ${slowStart()?.pid} was repairing ${slow.task}.`);
  context.say(`  The run is now ${(await run.status()).state}.`);

  if (inspector) await sleep(3000);
  heading('3. ashore run, again');
  const second = await startEngine(fixture, context, async () => (await run.status()).state === 'running');
  writeFileSync(join(fixture.folder, notes.release), '');
  await second.ended;

  heading("4. The crash: the executor's own record of its starts, and the commits on the branch");
  const { status, tasks, isOnce, trace } = await gatherEvidence(fixture, run);
  for (const { id, attempts, starts, commits } of tasks) {
    context.say(
      `  ${id.padEnd(9)} ${counted(attempts, 'attempt').padEnd(11)} ${counted(starts, 'start').padEnd(9)} ${counted(commits, 'commit')}`,
    );
  }
  context.say(
    isOnce
      ? `${icons.ok} Nothing ran twice, and every task landed once.`
      : `${icons.failure} That is not one start an attempt and one commit a task.`,
  );

  heading("5. The cheat: the checks' stored results, and the commits on the branch");
  for (const line of describeCheat(trace)) context.say(line);

  context.say(`\nSee each attempt and its evidence:\n  ashore -C ${fixture.project} why ${cheat.task}`);
  if (!isOnce || !wasCaught(trace)) process.exitCode = 1;
  if (!inspector)
    return context.printResult({
      ...status,
      project: fixture.project,
      killedBy: signal,
      evidence: tasks,
      cheat: trace,
    });
  context.say('The inspector stays up. Ctrl-C ends it.');
  await serveUntilStopped(inspector);
}
