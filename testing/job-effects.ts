import { briefOf } from '../actors/agents/brief.js';
import { executionFrom } from '../actors/agents/execute.js';
import type { AgentRun } from '../actors/agents/order.js';
import { attemptVariables, packetOf } from '../actors/agents/packet.js';
import { usageIn } from '../actors/agents/result.js';
import { requireAgent } from '../actors/agents/run-agent.js';
import { reportedBy } from '../actors/agents/spending.js';
import { whyFailed } from '../actors/checks/run.js';
import type { JobEnd } from '../actors/jobs/folder.js';
import { describeEnd, quoted, setbackOf } from '../actors/jobs/report.js';
import type { RepoContext } from '../actors/repo-context.js';
import { reviewBrief } from '../actors/reviews/brief.js';
import { packetOf as packetOfReview } from '../actors/reviews/consult.js';
import { answerFrom } from '../actors/reviews/verdict.js';
import { stepBrief } from '../actors/steps/brief.js';
import { outcomeOf } from '../actors/steps/outcome.js';
import { packetOf as packetOfStep, stepVariables } from '../actors/steps/run-step.js';
import { generatorsOf } from '../actors/workspaces/generators.js';
import type { World } from '../actors/world.js';
import type { Setback } from '../machines/effects.js';
import { finishName, ownerOf, runName } from '../machines/keys.js';
import type { Work } from '../machines/values.js';
import { type Agent, modelOf } from '../plan/agents.js';
import { isFunctionCommand } from '../plan/functions.js';
import { shownAs, waveOf } from '../plan/waves.js';
import type { MemoryGit } from './memory/git.js';
import type { repositoryWorld } from './memory/repository.js';
import { noFolder, type Order, type ScriptedJobs } from './scripted-jobs.js';

export interface Stage {
  ctx: RepoContext;
  git: MemoryGit;
  repository: ReturnType<typeof repositoryWorld>;
  jobs: ScriptedJobs;
  run(order: Omit<Order, 'process' | 'task'>): Promise<JobEnd>;
  attemptsOf(task: string): number;
}

export function taskOf(key: string): string | null {
  const owner = ownerOf(key);
  return owner === runName || owner.startsWith(finishName) ? null : shownAs(owner);
}

/** A command as a script names it. A function goes by its place in the plan. */
const nameOf = (command: string) =>
  isFunctionCommand(command) ? command.replace(/^function:/, '').replace('@added', '') : command;

const commandOf = (agent: Agent) => ('command' in agent ? agent.command : agent.name);

/** The effects that run a job. They word its brief, and read its result, with the code that a real run uses. */
export function jobEffects({ ctx, git, repository, jobs, run, attemptsOf }: Stage) {
  const logOf = (key: string) => jobs.outputs.get(key)?.log.trim() ?? '';
  const failureOf = (key: string, title: string) => ({ title, evidence: logOf(key).slice(-2000) });

  /** `name` is for messages. */
  async function runPaid(order: Parameters<Stage['run']>[0], name: string, agent?: Agent): Promise<AgentRun> {
    const end = await run(order);
    const answer = { data: jobs.outputs.get(order.key)?.result };
    const { usd, tokens, retryAfterMs: retryAfter } = usageIn(answer);
    let ending: AgentRun['ending'] = setbackOf(name, end) ?? { kind: 'finished' };
    if (ending.kind === 'fault' && agent?.fallback) {
      const { message, at } = ending.fault;
      ending = { kind: 'limited', message: `${agent.name}: ${message}`, resetAt: retryAfter && at + retryAfter };
    } else if (ending.kind === 'fault') ending.fault.retryAfter = retryAfter;
    else if (ending.kind === 'finished' && end.exit !== 0) {
      const failure = failureOf(order.key, `${name} ${describeEnd(order, end)}`);
      ending = { kind: 'failed', source: end.how === 'timeout' ? 'timeout' : 'executor', failure };
    }
    const hasSpent = (usd ?? tokens) !== undefined || (agent && ['finished', 'failed'].includes(ending.kind));
    const spend = { isEstimate: false, ...reportedBy(answer, agent?.price), model: agent ? modelOf(agent) : 'run' };
    const summary = logOf(order.key).slice(-600);
    return {
      ending,
      answer,
      spend: hasSpent ? spend : null,
      summary,
      conversation: null,
      host: undefined,
      denials: undefined,
    };
  }

  /** Runs `setup` or the generators, until one does not succeed. */
  async function runEach(
    key: string,
    commands: string[],
    workspace: string,
    what: string,
  ): Promise<Setback | undefined> {
    for (const [index, command] of commands.entries()) {
      const worktree = repository.worktreeAt(workspace);
      const order = { key: `${key}${index + 1}`, command, worktree, timeout: ctx.plan.timeout };
      const [end, name] = [
        await run({ ...order, role: 'command', name: nameOf(command) }),
        `${what} ${quoted(command)}`,
      ];
      const failure = end.exit === 0 ? undefined : failureOf(order.key, `${name} ${describeEnd(order, end)}`);
      if (failure) return setbackOf(name, end) ?? { kind: 'failed', failure };
    }
    return undefined;
  }

  function diffOf({ commit, base }: Work) {
    const [before, after] = [git.filesAt(base), git.filesAt(commit)];
    const lines = (sign: string, text?: string) => text?.split('\n').map((line) => sign + line) ?? [];
    const text = git
      .changedBy(commit, base)
      .flatMap((path) => [`--- a/${path}`, `+++ b/${path}`, ...lines('-', before[path]), ...lines('+', after[path])]);
    return { text: text.join('\n'), isWhole: true, file: `${noFolder}/change.diff` };
  }

  const prepare: World['prepare'] = async ({ key, workspace, work }) => {
    const worktree = repository.checkOut(key, workspace, work.commit);
    if (worktree.isInstalled) return { kind: 'ready' };
    const setback = await runEach(`${key}+setup`, ctx.plan.setup, workspace, 'setup');
    Object.assign(worktree, { files: git.filesAt(work.commit), isInstalled: !setback });
    return setback ?? { kind: 'ready' };
  };

  return {
    prepare,

    async execute({ key, allowance: _, ...assignment }) {
      const { workspace, start, attempt, role } = assignment;
      const [task, worktree] = [ctx.task(assignment.task), repository.worktreeAt(workspace)];
      if (!jobs.all.has(key)) worktree.unsaved = { key, base: start.base };
      const agent = assignment.agent === null ? undefined : requireAgent(ctx, assignment.agent);
      const command = agent ? commandOf(agent) : (task.run ?? 'false');
      const order = {
        ...{ key, command, worktree, name: task.id, timeout: task.timeout },
        env: attemptVariables(task.id, attempt, role),
        prompt: agent && briefOf(ctx, assignment, { isResumed: false, byFile: 'command' in agent }),
        packet: packetOf(ctx, task, assignment),
      };
      return executionFrom(
        await runPaid({ ...order, role: 'executor' }, agent ? 'the executor' : quoted(command), agent),
      );
    },

    async runCheck({ key, workspace, work, check }) {
      const { run: command, origin, owner, covers, retries, timeout } = check;
      // Code that has landed passes as the last attempt does, or a list would fail the base.
      const isLanded = taskOf(key) === null || git.history().includes(work.commit);
      const turn = isLanded ? Number.POSITIVE_INFINITY : Math.max(0, attemptsOf(ownerOf(key)) - 1);
      const worktree = repository.worktreeAt(workspace);
      const end = await run({ key, role: 'check', name: nameOf(command), command, turn, worktree, timeout });
      const setback = setbackOf(quoted(command), end);
      if (setback) return setback;

      // A script says whether the check passes, and need not know what it should print or exit with.
      const isCalled = isFunctionCommand(command);
      const seen = [...check.contains, ...check.notContains].map((text) => logOf(key).includes(text));
      const stated = isCalled ? check : { ...check, exit: 0, contains: [], notContains: [] };
      const why = whyFailed(stated, check, { ...end, seen });
      const failure = why && !check.expects ? failureOf(key, `${quoted(command)} ${why}`) : null;
      const ran = { tree: work.tree, exit: end.exit, at: end.at, ms: end.ms, log: `${noFolder}/${key}` };
      return { kind: 'ran', evidence: { command, origin, owner, covers, retries, ...ran, failure } };
    },

    async consult(order) {
      const { key, role, work, workspace, cycle, lens } = order;
      const [agent, owner] = [requireAgent(ctx, order.agent), ownerOf(key)];
      const wave = waveOf(owner);
      const tasks = wave === undefined ? [ctx.task(owner)] : ctx.plan.tasks.filter((task) => task.wave === wave);
      const shown = { tasks, diff: diffOf(work), diffSince: undefined, checks: [] };
      const job = {
        ...{ key, name: nameOf(agent.name), command: commandOf(agent), worktree: repository.worktreeAt(workspace) },
        timeout: (wave === undefined ? ctx.task(owner) : ctx.plan).timeout,
        env: { ...attemptVariables(shownAs(owner), cycle, role), ASHORE_LENS: lens ?? '' },
        prompt: reviewBrief(ctx, order, shown, 'command' in agent),
        packet: packetOfReview(ctx, order, shown),
      };
      const { ending, spend, ...ran } = await runPaid({ ...job, role: 'reviewer' }, 'the reviewer', agent);
      if (ending.kind !== 'finished' && ending.kind !== 'failed') return { outcome: ending, spend, conversation: null };
      const said = jobs.outputs.get(key)?.isDefault ? { data: { verdict: 'pass' } } : ran.answer;
      const answer = ending.kind === 'failed' ? ending.failure.title : answerFrom(role, said);
      if (typeof answer === 'string')
        return { outcome: { kind: 'silent', message: answer }, spend, conversation: null };
      const files = { ...git.filesAt(work.base), ...git.filesAt(work.commit) };
      const findings = answer.findings.map((each) => ({ ...each, isPlaced: Object.hasOwn(files, each.file ?? '') }));
      return { outcome: { kind: 'answered', answer: { ...answer, findings } }, spend, conversation: null };
    },

    async runStep(order) {
      const { key, step, work, workspace } = order;
      const task = ctx.task(order.task);
      const landed = step.at === 'delivered' ? (ctx.landedAs(task.id) ?? work.commit) : work.commit;
      const change = step.at === 'accept' ? work : { ...git.startAt(landed), base: git.parentOf(landed) };
      const [base, diff] = step.at === 'start' ? [work.commit, undefined] : [change.base, diffOf(change)];
      const agent = order.agent === null ? undefined : requireAgent(ctx, order.agent);
      const command = agent ? commandOf(agent) : (step.run ?? 'true');
      const job = {
        ...{ key, command, name: step.id, worktree: repository.worktreeAt(workspace) },
        timeout: step.timeout ?? task.timeout,
        env: stepVariables(task, order),
        prompt: agent && stepBrief(ctx, task, order, diff, 'command' in agent),
        packet: packetOfStep(ctx, task, order, base, diff),
      };
      const ran = await runPaid({ ...job, role: 'step' }, `the step "${step.id}"`, agent);
      const words = step.at === 'start' || agent ? logOf(key) : '';
      return {
        outcome: outcomeOf(step, ran, { words, needsVerdict: false, log: `${noFolder}/${key}` }),
        spend: ran.spend,
      };
    },

    async regenerate({ key, workspace, work, paths }) {
      const made = git.refs.get(key);
      if (made) return { kind: 'made', work: made };
      const prepared = await prepare({ key, workspace, work, resume: true });
      if (prepared.kind !== 'ready') return prepared;
      const { commands, isMade } = generatorsOf(ctx.plan, paths);
      const setback = await runEach(`${key}+generate`, commands, workspace, 'the generator');
      if (setback) return setback;

      const generated = Object.entries(repository.worktreeAt(workspace).files).filter(([path]) => isMade(path));
      const files = { ...git.filesAt(work.commit), ...Object.fromEntries(generated) };
      return { kind: 'made', work: repository.save(key, files, work.base, work.isRevert) };
    },

    spendingOf: (key, price) => ({ ...reportedBy({ data: jobs.outputs.get(key)?.result }, price), isEnding: false }),
  } satisfies Partial<World>;
}
