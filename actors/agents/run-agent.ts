import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Spend } from '../../machines/execution.js';
import { type Agent, findAgent, isDriven, modelOf } from '../../plan/agents.js';
import { replaceFile, replaceJson } from '../files.js';
import { type Job, type JobEnd, jobFiles, type Portable, readTranscript } from '../jobs/folder.js';
import { tailOf } from '../jobs/report.js';
import type { RepoContext } from '../repo-context.js';
import { secretsOf } from '../secrets/known.js';
import { maskAll } from '../secrets/mask.js';
import { launcherFor, place } from '../workspaces/jobs/confine.js';
import { runExecutor } from '../workspaces/jobs/executor.js';
import { endingOf } from './ending.js';
import { hasBillingKey, launchOf } from './launch.js';
import { type AgentOrder, type AgentRun, configOf, resumable } from './order.js';
import type { Transcript } from './programs/adapter.js';
import { restoreAgentSettings } from './repo-settings.js';
import { reportedIn } from './reported.js';
import { type Answer, answerIn, readAnswer } from './result.js';
import { reportedBy } from './spending.js';

export function requireAgent({ plan }: RepoContext, name: string): Agent {
  const agent = findAgent(plan, name);
  if (!agent) throw new Error(`the plan no longer has the agent "${name}"`);
  return agent;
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

const givePrice = 'Under "agents", give it: price: { input, output, cachedInput }, in dollars a million tokens.';

const guessWarning = ({ name }: Agent, { model, as }: NonNullable<Transcript['guess']>) =>
  `No price is known for ${model}, so ${name} is counted at that of ${as}, its provider's dearest. ${givePrice}`;

const noCostWarning = ({ name }: Agent, { tokens }: Spend) =>
  tokens > 0
    ? `${name} reports no cost, so a budget in dollars does not limit it. ${givePrice}`
    : `${name} reports neither cost nor tokens, so no budget limits it. Only "timeout" and "attempts" do.`;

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
