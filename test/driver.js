import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as pause } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { allProcesses, endProcesses } from '../dist/actors/jobs/processes.js';

// Drives the built command line on a real repository. Every command in a plan can reach the test's scratch folder
// as $SCRATCH, which also marks the test's processes.

export const cli = fileURLToPath(new URL('../dist/bin/ashore.cjs', import.meta.url));

const made = new Set();

/** Waits for a condition, and gives its value. */
export async function until(condition, what = String(condition), patience = 90_000) {
  for (const deadline = Date.now() + patience; Date.now() < deadline; ) {
    const began = Date.now();
    const value = await condition();
    if (value) return value;
    // A look that starts a process must leave the processor to what it waits for.
    await pause(Math.min(20 + 2 * (Date.now() - began), 1500));
  }
  throw new Error(`Gave up waiting for ${what}`);
}

/** A task that adds a file named after it. */
export const touches = (id, more = {}) => ({ id, run: `echo ${id} > ${id}`, ...more });

/** A plan's lines that make this shell script the default agent. */
export const agent = (command) => ({ agent: 'scripted', agents: { scripted: { command } } });

/** A command that notes that it ran. `repo.tally(name)` gives the notes. */
export const tallies = (name, note = '$ASHORE_TASK') => `echo "${note}" >> "$SCRATCH/${name}.tally"`;

/** A command that waits until the test calls `repo.open(name)`. `repo.reached(name)` gives the process id of its shell. */
export const waitsAt = (name) =>
  `echo $$ >> "$SCRATCH/${name}.reached"; until [ -e "$SCRATCH/${name}.open" ] || [ ! -d "$SCRATCH" ]; do sleep 0.05; done`;

/** A command that writes an executor's result. */
export const reports = (result) => `printf %s '${JSON.stringify(result).replaceAll("'", "'\\''")}' > "$ASHORE_RESULT"`;

function outcomeOf({ exitCode, signal, stdout, stderr }) {
  return {
    ...{ exitCode, signal, stdout, stderr },
    get json() {
      return JSON.parse(stdout);
    },
  };
}

/** A status, with ways to ask about it. */
const asRun = (outcome) => ({
  ...outcome.json,
  exitCode: outcome.exitCode,
  stderr: outcome.stderr,
  task: (id) => outcome.json.tasks.find((task) => task.id === id),
  states: () => outcome.json.tasks?.map(({ state }) => state) ?? outcome.json,
});

class Repo {
  /** Keys that every plan gets. */
  defaults = {};

  constructor(folder, scratch = realpathSync(mkdtempSync(join(tmpdir(), 'ashore-test-')))) {
    this.scratch = scratch;
    this.dir = join(this.scratch, folder);
    this.env = {
      PATH: process.env.PATH,
      HOME: this.scratch,
      SCRATCH: this.scratch,
      XDG_STATE_HOME: join(this.scratch, 'state'),
      GIT_CONFIG_NOSYSTEM: '1',
      // The one mark that a supervisor keeps.
      ASHORE_JOB: this.scratch,
    };
    mkdirSync(this.dir);
    writeFileSync(join(this.scratch, '.gitconfig'), '[user]\nname = Test\nemail = test@example.invalid\n');
  }

  exec(file, args, { env, ...options } = {}) {
    return execa(file, args, {
      cwd: this.dir,
      env: { ...this.env, ...env },
      extendEnv: false,
      stdin: 'ignore',
      ...options,
    });
  }

  async git(...args) {
    return (await this.exec('git', args)).stdout;
  }

  async sh(script) {
    return (await this.exec('sh', ['-ec', script])).stdout;
  }

  write(files) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.dir, path)), { recursive: true });
      writeFileSync(join(this.dir, path), content);
    }
  }

  async commit(files, message = 'Change') {
    this.write(files);
    await this.git('add', '--all', '--', ...Object.keys(files));
    await this.git('commit', '--quiet', '--allow-empty', '-m', message);
  }

  /** Writes ashore.yaml, from an object or from text. It is not committed. */
  plan(plan) {
    this.write({ 'ashore.yaml': typeof plan === 'string' ? plan : stringify({ ...this.defaults, ...plan }) });
  }

  /** Starts a command and gives its process. */
  start(args = ['run', '--json'], options = {}) {
    return this.exec(process.execPath, [...(options.nodeArgs ?? []), cli, ...args], { reject: false, ...options });
  }

  async ashore(...args) {
    return outcomeOf(await this.start(args));
  }

  /** Types the command that ends each line of a remedy. */
  async follow(remedy) {
    const commands = [...remedy.matchAll(/: ((?:git|ashore) .*)$/gm)].map(([, command]) => command);
    for (const command of commands) await this.sh(`ashore() { '${process.execPath}' '${cli}' "$@"; }; ${command}`);
  }

  /** `ashore run`, after writing the plan if one is given. */
  async run(plan, ...flags) {
    if (plan) this.plan(plan);
    return this.finish(this.start(['run', '--json', ...flags]));
  }

  /** The end of a `run --json` that `start` began. */
  async finish(engine) {
    return asRun(outcomeOf(await engine));
  }

  async kill(engine) {
    engine.kill('SIGKILL');
    await engine;
  }

  async status() {
    return asRun(await this.ashore('status', '--json'));
  }

  /** The folder with a run's state. */
  stateOf(name = 'work') {
    return join(this.dir, '.git/ashore', name);
  }

  async filesOn(ref) {
    return (await this.git('ls-tree', '-r', '--name-only', '-z', ref)).split('\0').filter(Boolean);
  }

  /** The ids of the tasks on a branch, oldest first. */
  async landedOn(branch = 'ashore/work') {
    return (await this.git('log', '--reverse', '--format=%(trailers:key=Ashore-Task,valueonly)', branch))
      .split('\n')
      .filter(Boolean);
  }

  #lines(name) {
    const path = join(this.scratch, name);
    return existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
  }

  tally(name) {
    return this.#lines(`${name}.tally`);
  }

  async reached(name, times = 1) {
    return Number(await until(() => this.#lines(`${name}.reached`)[times - 1], `a command to reach ${name}`));
  }

  open(name) {
    writeFileSync(join(this.scratch, `${name}.open`), '');
  }

  /** The processes that this repository's commands have started, and that still run. */
  processes() {
    return allProcesses().filter((each) => each.carries(`SCRATCH=${this.scratch}`));
  }

  async remove() {
    made.delete(this);
    // A supervisor that was left alive would record its jobs' ends in folders that are being removed.
    const isOurs = (each) => ['SCRATCH', 'ASHORE_JOB'].some((name) => each.carries(`${name}=${this.scratch}`));
    await endProcesses(() => allProcesses().filter(isOurs), 0);
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** A repository on `main` with these files in one commit. With null it has no commit. */
export async function repoWith(files = {}, { folder = 'repo' } = {}) {
  const repo = new Repo(folder);
  made.add(repo);
  await repo.git('init', '--quiet', '--initial-branch=main');
  if (files) await repo.commit(files, 'Start');
  return repo;
}

export const removeRepos = () => Promise.all([...made].map((repo) => repo.remove()));
