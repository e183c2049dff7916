import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Conversation } from '../../machines/clearance.js';
import type { AgentSetback, Spend } from '../../machines/execution.js';
import type { Failure } from '../../machines/values.js';
import { type Agent, findAgent, isDriven, modelOf } from '../../plan/agents.js';
import { replaceFile, replaceJson } from '../files.js';
import { type Job, type JobEnd, jobFiles, type Portable, readTranscript } from '../jobs/folder.js';
import {
  describeDenials,
  describeEnd,
  failureOf,
  isUnrunnableExit,
  setbackOf,
  shellErrorIn,
  tailOf,
  whereOf,
} from '../jobs/report.js';
import { digest } from '../names.js';
import type { RepoContext } from '../repo-context.js';
import { secretsOf } from '../secrets/known.js';
import { maskAll } from '../secrets/mask.js';
import { launcherFor, place } from '../workspaces/jobs/confine.js';
import { runExecutor } from '../workspaces/jobs/executor.js';
import type { Placement } from '../workspaces/jobs/situation.js';
import { hasBillingKey, launchOf } from './launch.js';
import type { Transcript } from './programs/adapter.js';
import { adapters } from './programs/index.js';
import { restoreAgentSettings } from './repo-settings.js';
import { reportedIn } from './reported.js';
import { type Answer, answerIn, readAnswer, usageIn } from './result.js';
import { reportedBy } from './spending.js';

export interface AgentOrder extends Pick<Job, 'key' | 'env' | 'timeout' | 'idle' | 'locks' | 'portable'> {
  placement: Placement;
  agent: Agent;
  /** For messages, such as "the executor". */
  name: string;
  access: 'edit' | 'read';
  /** It gives a verdict on the work in `portable`. */
  isJudging?: boolean;
  schema?: object;
  /** Dollars left in the budget. */
  allowance?: number;
  /** Resumed if this agent can resume it. */
  conversation: Conversation | null;
  /** Builds the prompt and the packet. Not called if the job has already started. */
  compose(how: { isResumed: boolean; byFile: boolean }): Promise<{ prompt: string; packet: object }>;
}

export interface AgentRun {
  ending:
    | AgentSetback
    | { kind: 'finished' }
    | { kind: 'failed'; source: 'executor' | 'timeout' | 'stalled'; failure: Failure };
  answer: Answer;
  spend: Spend | null;
  conversation: Conversation | null;
  /** The end of the agent's last message or output. */
  summary: string;
  host: JobEnd['host'];
  denials: JobEnd['denials'];
}

export function requireAgent({ plan }: RepoContext, name: string): Agent {
  const agent = findAgent(plan, name);
  if (!agent) throw new Error(`the plan no longer has the agent "${name}"`);
  return agent;
}

const configOf = (agent: Agent) =>
  'command' in agent ? '' : digest(['acp' in agent ? agent.acp : agent.program, agent.model, agent.effort]);

/**
 * Returns the conversation's id if it can be resumed. For a remote job the worker decides, as only it knows whether it
 * has the conversation, and where.
 */
function resumable({ agent, conversation, placement }: AgentOrder, isRemote: boolean): string | undefined {
  const cwd = placement.worktree.path;
  if ('command' in agent || conversation?.setup !== configOf(agent)) return undefined;
  const resumesElsewhere = 'program' in agent && adapters[agent.program].resumesElsewhere;
  return isRemote || resumesElsewhere || conversation.cwd === cwd ? conversation.id : undefined;
}

/** Runs an agent in any role, or reattaches to the running one. */
export async function runAgent(ctx: RepoContext, order: AgentOrder): Promise<AgentRun> {
  const { key, timeout, idle, locks, agent, access, schema, allowance } = order;
  const placement = { ...order.placement, agent };
  const cwd = placement.worktree.path;
  const folder = ctx.jobs.folderOf(key);
  const files = jobFiles(folder);
  const isRemote = Boolean(ctx.jobs.isRemote && order.portable);
  const call: Portable['call'] = { agent, access, schema, allowance, resume: resumable(order, isRemote) };
  const secrets = await secretsOf(ctx);
  const compose: AgentOrder['compose'] = async (how) => maskAll(await order.compose(how), secrets);
  const isPlaced = isRemote || ctx.jobs.hasStarted(key);
  const launch = launchOf(call, cwd, folder, isPlaced ? undefined : await launcherFor(ctx, placement));
  let { portable } = order;
  if (!ctx.jobs.hasStarted(key)) {
    const byFile = 'command' in agent;
    if (portable && order.isJudging && isDriven(agent))
      portable = { ...portable, work: await restoreAgentSettings(ctx, key, placement.worktree, portable.work) };
    const mayResume = call.resume !== undefined;
    // Only a worker knows whether it has the conversation, and only an ACP agent whether it can resume one.
    const needsBoth = mayResume && (isRemote || 'acp' in agent);
    const { prompt, packet } = await compose({ isResumed: mayResume && !needsBoth, byFile });
    const texts = { ...launch.files, [files.prompt]: prompt };
    if (needsBoth) texts[files.sequel] = (await compose({ isResumed: true, byFile })).prompt;
    // Replace atomically: a killed engine's supervisor may be starting this very job.
    for (const [path, text] of Object.entries(texts)) {
      mkdirSync(dirname(path), { recursive: true });
      replaceFile(path, text);
    }
    replaceJson(files.packet, packet);
  }

  const job: Job = {
    ...{ key, cwd, timeout, idle, locks, command: launch.command, agent: launch.agent, stdin: files.prompt },
    env: { ...order.env, ...launch.env, ASHORE_PACKET: files.packet, ASHORE_RESULT: files.result },
    portable: portable && { ...portable, call },
  };
  const end = await (access === 'edit'
    ? runExecutor(ctx, job, placement)
    : ctx.jobs.run(await place(ctx, job, placement)));
  const transcript = end.transcript ?? readTranscript(folder);
  const answer = maskAll(readAnswer(files.result) ?? answerIn(transcript), secrets);
  const ending = endingOf(order, job, folder, { ...end, transcript }, answer);
  const isForgotten = transcript?.trouble?.kind === 'forgotten' || transcript?.isDeadEnd;
  const latest =
    transcript?.conversation === undefined
      ? order.conversation
      : { id: transcript.conversation, setup: configOf(agent), cwd };
  const spend = ctx.jobs.hasStarted(key)
    ? spendOf({ agent, env: { ...ctx.env, ...placement.terms.env } }, { ...end, transcript }, answer, ending)
    : null;
  if (spend?.usd) ctx.warn(`price of ${agent.name}`, transcript?.guess ? guessWarning(agent, transcript.guess) : null);
  else if ('acp' in agent && ending.kind === 'finished' && spend?.usd === null && allowance !== undefined)
    ctx.warn(`price of ${agent.name}`, noCostWarning(agent, spend));
  return {
    ending,
    answer,
    host: end.host,
    denials: end.denials,
    conversation: isForgotten ? null : latest,
    spend,
    summary: transcript ? (transcript.message?.trim().slice(-600) ?? '') : tailOf(files.log, 600),
  };
}

const guessWarning = ({ name }: Agent, { model, as }: NonNullable<Transcript['guess']>) =>
  `No price is known for ${model}, so ${name} is counted at that of ${as}, its provider's dearest. ` +
  'Under "agents", give it: price: { input, output, cachedInput }, in dollars a million tokens.';

const noCostWarning = ({ name }: Agent, { tokens }: Spend) =>
  tokens > 0
    ? `${name} reports no cost, so a budget in dollars does not limit it. ` +
      'Under "agents", give it: price: { input, output, cachedInput }, in dollars a million tokens.'
    : `${name} reports neither cost nor tokens, so no budget limits it. Only "timeout" and "attempts" do.`;

function endingOf(order: AgentOrder, job: Job, folder: string, end: JobEnd, answer: Answer): AgentRun['ending'] {
  const { name, agent } = order;
  const at = end.at + end.ms;
  const failed = (source: 'executor' | 'timeout' | 'stalled', what: string) =>
    ({ kind: 'failed', source, failure: failureOf(job, folder, end, `${name} ${what}`) }) as const;

  const { trouble, hasSucceeded = true } = end.transcript ?? {};
  const message = `${agent.name}${whereOf(end)}: ${trouble?.message.slice(0, 500)}`;
  if (end.how === 'stopped' || end.how === 'lost' || trouble?.kind === 'spent') return { kind: 'interrupted' };
  if (trouble?.kind === 'limit') return { kind: 'limited', message, resetAt: trouble.resetAt };
  if (trouble?.kind === 'fault') return { kind: 'fault', fault: { message, at } };
  const withDenials = [message, describeDenials(end.denials)].filter(Boolean).join('\n');
  if (trouble?.kind === 'login' && 'program' in agent)
    return { kind: 'loggedOut', message, remedy: adapters[agent.program].login };
  if (trouble?.kind === 'login' && trouble.remedy)
    return { kind: 'loggedOut', message: withDenials, remedy: trouble.remedy };
  if (trouble?.kind === 'forgotten' && resumable(order, end.host !== undefined)) return { kind: 'interrupted' };

  const setback = setbackOf(name, end);
  if (setback?.kind === 'fault') {
    const fault = { ...setback.fault, retryAfter: usageIn(answer).retryAfterMs };
    // Exit 75 is a plain command's only way to report a limit, so treat it as one if there is a fallback.
    if (end.exit !== 75 || !agent.fallback) return { kind: 'fault', fault };
    return {
      kind: 'limited',
      message: `${agent.name}: ${fault.message}`,
      resetAt: fault.retryAfter && at + fault.retryAfter,
    };
  }
  // The agent never started if the shell's "not found" or "not executable" error is the only output.
  const isUnrunnable = isUnrunnableExit(end.exit) && answer.data === undefined && answer.unreadable === undefined;
  // A program that one worker lacks may be on the next.
  if (trouble?.kind === 'unusable' && !(isUnrunnable && end.host))
    return { kind: 'loggedOut', message: withDenials, remedy: trouble.remedy, isUnusable: true };
  if (isUnrunnable && shellErrorIn(jobFiles(folder).log))
    return { kind: 'fault', fault: { message: `${name}${whereOf(end)} could not start: ${end.errors.trim()}`, at } };

  if (end.how === 'timeout') return failed('timeout', describeEnd(job, end));
  if (end.how === 'idle') return failed('stalled', describeEnd(job, end));
  if (trouble) return failed('executor', `failed: ${trouble.message.slice(0, 300)}`);
  if (end.exit !== 0) return failed('executor', describeEnd(job, end));
  return hasSucceeded ? { kind: 'finished' } : failed('executor', 'ended without reporting success');
}

function spendOf(
  { agent, env }: Pick<AgentOrder, 'agent' | 'env'>,
  { transcript, host }: JobEnd,
  answer: Answer,
  { kind }: AgentRun['ending'],
): Spend | null {
  const hasFigures = transcript && (transcript.usd !== undefined || transcript.tokens > 0);
  const reported = hasFigures ? reportedIn(transcript, kind === 'interrupted') : reportedBy(answer, agent.price);
  const { usd, tokens } = reported;
  // A job that was refused at once used nothing, so it must not count as having an unknown price.
  const wasRefused = ['limited', 'loggedOut', 'fault'].includes(kind) || transcript?.trouble?.kind === 'forgotten';
  if (!usd && tokens === 0 && wasRefused) return null;
  const hasKey = host?.hasKey ?? hasBillingKey(env);
  const isSubscription = 'program' in agent && agent.program === 'claude' && !hasKey;
  return { ...reported, model: modelOf(agent), isEstimate: isSubscription || (reported.isEstimate ?? false) };
}
