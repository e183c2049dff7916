import type { Writable } from 'node:stream';
import { setImmediate as nextTask } from 'node:timers/promises';
import {
  type AnyMessage,
  type ClientConnection,
  type ClientContext,
  client,
  type RequestPermissionOutcome,
  type RequestPermissionRequest,
  type SessionNotification,
} from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { textIfThere } from '../../files.js';
import { type Job, jobFiles } from '../../jobs/folder.js';
import { awakeTime } from '../../jobs/supervisor/awake-time.js';
import { mask } from '../../secrets/mask.js';
import type { Dialogue, Reader, Transcript, Trouble } from '../programs/adapter.js';
import { recordExit } from '../programs/failures.js';
import type { UsageCounter } from '../programs/usage.js';
import { answerIn } from '../result.js';
import { type Greeting, greet, introductionOf } from './greeting.js';
import type { AcpCall } from './launch.js';
import { afterRefusal, answerFrom, mayUse, mostRefusals } from './permissions.js';
import { configure, openSession, type Session } from './session.js';
import { TurnSpend } from './spend.js';
import {
  correctCommand,
  loginOf,
  notOpened,
  notReopened,
  troubleOf,
  troubleOfEarlyExit,
  troubleOfStop,
} from './troubles.js';
import { Turn } from './turn.js';

/** In ms. A package runner may have to download the agent first. */
const longestStart = 120_000;
/** How long an agent may take after its turn to report the cost, and to exit. */
const [longestBilling, longestExit] = [500, 2500];

const envelope = z.object({ jsonrpc: z.literal('2.0') });
const isMessage = (event: unknown): event is AnyMessage => envelope.safeParse(event).success;
const turnEnd = z.object({ stopReason: z.string(), usage: z.unknown().optional() });

interface Parts {
  job: Job;
  call: AcpCall;
  folder: string;
  transcript: Transcript;
  counter: UsageCounter;
  logLines(lines: string[]): void;
}

/**
 * Holds one turn with an ACP agent. It runs in the supervisor, because an agent exits when its connection closes. It
 * offers the agent no files and no terminal: those would be used from outside the job's sandbox.
 */
export class AcpClient implements Reader, Dialogue {
  readonly dialogue = this;
  #stage: 'starting' | 'opening' | 'prompted' | 'concluded' = 'starting';
  #deadline = awakeTime() + longestStart;
  #isCancelled = false;
  /** A tool was refused since the last prompt. */
  #wasRefused = false;
  /** The agent has worked since it last reported a cost. */
  #isUnbilled = false;
  /** The agent has replayed some work of its own, so it still has the brief that led to it. */
  #remembers = false;
  #connection: ClientConnection | undefined;
  #incoming: ReadableStreamDefaultController<AnyMessage> | undefined;
  #greeting: Greeting | undefined;
  #session: Session | undefined;
  #talking: Promise<void> | undefined;
  /** `whole` is absent for `doctor`, which only opens a session. */
  readonly #prompts: { whole?: string; sequel?: string };
  readonly #spend: TurnSpend;
  readonly #turn: Turn;
  readonly #log = (line: string) => this.parts.logLines([line]);

  constructor(private readonly parts: Parts) {
    const { job, folder, transcript, counter } = parts;
    const { prompt, sequel } = jobFiles(folder);
    this.#prompts = { whole: textIfThere(prompt), sequel: textIfThere(sequel) };
    this.#spend = new TurnSpend(transcript, counter);
    this.#turn = new Turn(transcript, this.#spend, job.cwd, this.#log, (text) => mask(text, job.secrets ?? []));
    // This stands if a time limit ends the job first.
    transcript.trouble = {
      kind: 'unusable',
      message: 'it did not answer, so it may not speak ACP.',
      remedy: correctCommand,
    };
  }

  begin(input: Writable): void {
    input.on('error', () => {});
    const readable = new ReadableStream<AnyMessage>({
      start: (controller) => {
        this.#incoming = controller;
      },
      cancel: () => {
        this.#incoming = undefined;
      },
    });
    const writable = new WritableStream<AnyMessage>({
      write: (message) => void input.write(`${JSON.stringify(message)}\n`),
    });
    const connection = client({ name: 'ashore' })
      .onNotification('session/update', ({ params }) => this.#update(params))
      .onRequest('session/request_permission', ({ params }) => ({ outcome: this.#permit(params) }))
      .connect({ readable, writable });
    this.#connection = connection;
    this.#talking = this.#talk(connection)
      .catch((error) => this.#troubleOf(error))
      .then((trouble) => {
        // If the agent's process ended first, `end` says why.
        if (!connection.signal.aborted) this.#conclude(trouble);
        // An agent exits when its input ends, and some report the cost only after the turn.
        setTimeout(() => input.end(), this.#isUnbilled ? longestBilling : 0).unref();
      });
  }

  read(event: unknown): string[] {
    if (!isMessage(event)) return [JSON.stringify(event).slice(0, 2000)];
    this.#incoming?.enqueue(event);
    return [];
  }

  cancel(): boolean {
    this.#isCancelled = true;
    if (this.#stage !== 'prompted' || !this.#session) return false;
    this.#connection?.agent.notify('session/cancel', { sessionId: this.#session.sessionId }).catch(() => {});
    return true;
  }

  isReplaying = () => this.#stage === 'opening' && !this.#session && this.parts.transcript.conversation !== undefined;
  hasConcluded = () => this.#stage === 'concluded';
  isOverdue = () => awakeTime() > this.#deadline;

  async close(): Promise<void> {
    // The SDK passes on what has arrived, and each answer then waits one task more.
    await nextTask();
    await nextTask();
    this.#connection?.close();
    await this.#talking;
    this.#turn.flush();
  }

  end(exit: number | null, errors: string): void {
    const { transcript } = this.parts;
    if (this.#stage === 'concluded' || this.isReplaying()) return;
    if (this.#stage !== 'prompted') transcript.trouble = troubleOfEarlyExit(exit, errors, this.#stage === 'opening');
    else recordExit(transcript, exit, errors, {});
  }

  async #talk({ agent }: ClientConnection): Promise<Trouble | undefined> {
    const { job, call, folder, transcript } = this.parts;
    const greeting = await greet(agent);
    [this.#greeting, this.#stage, this.#deadline] = [greeting, 'opening', Number.POSITIVE_INFINITY];
    transcript.trouble = this.isReplaying() ? notReopened : notOpened;

    const place = { cwd: job.cwd, folder, conversation: transcript.conversation };
    const session = await openSession(agent, greeting, place, this.#log);
    // The SDK hands over a response at once, ahead of the updates that came before it.
    await nextTask();
    [this.#session, transcript.trouble] = [session, notOpened];
    const { model, ignoresEffort } = await configure(agent, session, call);
    this.#spend.model = model;
    const ignored = ignoresEffort ? ['It offers no choice of effort, so "effort" is ignored.'] : [];
    const { whole, sequel } = this.#prompts;
    if (whole === undefined) {
      transcript.message = [introductionOf(greeting), ...ignored].join(' ');
      return undefined;
    }
    this.parts.logLines(ignored);

    await nextTask();
    if (this.#isCancelled) return transcript.trouble;
    const hasBrief = session.how === 'resume' || (session.how === 'load' && this.#remembers);
    [this.#stage, transcript.trouble] = ['prompted', undefined];
    let stopReason = await this.#prompt(agent, session, (hasBrief && sequel) || whole);
    const isWaiting = () =>
      this.#wasRefused &&
      !this.#isCancelled &&
      /^(end_turn|cancelled)$/.test(stopReason) &&
      answerIn(transcript).data === undefined;
    for (let times = 0; times < mostRefusals && isWaiting(); times++)
      stopReason = await this.#prompt(agent, session, afterRefusal);
    return this.#endTurn(stopReason, session);
  }

  /** Returns why the agent stopped. */
  async #prompt(agent: ClientContext, { sessionId }: Session, text: string): Promise<string> {
    this.#wasRefused = false;
    const response = await agent
      .request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] })
      .finally(nextTask);
    const { stopReason = 'no reason', usage } = turnEnd.safeParse(response).data ?? {};
    this.#spend.end(usage, this.parts.call.program === 'copilot');
    this.#turn.flush();
    return stopReason;
  }

  #endTurn(stopReason: string, { conversation }: Session): Trouble | undefined {
    const { call, transcript } = this.parts;
    // After a refusal the agent drops the prompt, and a full context would be full again.
    transcript.isDeadEnd = stopReason === 'refusal' || stopReason === 'max_tokens';
    // Copilot ends its turn as usual after a service's error, which it sends as one last piece of text.
    const error = call.program === 'copilot' ? /^Error: (.+)/s.exec(this.#turn.lastPiece)?.[1] : undefined;
    if (error !== undefined) this.#spend.dropLastRequest();
    const trouble = error === undefined ? troubleOfStop(stopReason) : this.#troubleOf(new Error(error));
    if (!trouble) transcript.conversation = conversation;
    return trouble;
  }

  #troubleOf(error: unknown): Trouble {
    const trouble = troubleOf(error, Date.now());
    if (trouble.kind === 'login')
      return { ...trouble, remedy: loginOf(this.parts.call.program, this.#greeting?.login) };
    // No work has been tried yet, so this must not cost an attempt.
    if (trouble.kind !== 'failed' || this.#stage === 'prompted') return trouble;
    const what = this.#stage === 'starting' ? 'it does not speak ACP' : 'it opened no session';
    return {
      kind: 'unusable',
      message: `${what}: ${trouble.message}`,
      remedy: `${correctCommand}, or its own settings`,
    };
  }

  #conclude(trouble: Trouble | undefined): void {
    const { transcript } = this.parts;
    this.#turn.flush();
    [this.#stage, this.#deadline] = ['concluded', awakeTime() + longestExit];
    transcript.isInTool = false;
    if (this.#isCancelled) return;
    Object.assign(transcript, { trouble, hasSucceeded: !trouble });
    if (trouble && !transcript.message?.endsWith(trouble.message)) this.#log(trouble.message);
  }

  #update({ sessionId, update }: SessionNotification): void {
    const isWork = ['agent_message_chunk', 'tool_call'].includes(update.sessionUpdate);
    if (!this.#session) this.#remembers ||= isWork;
    if (sessionId !== this.#session?.sessionId) return;
    const isLateCost = this.#stage === 'concluded' && update.sessionUpdate === 'usage_update' && this.#prompts.whole;
    if (this.#stage !== 'prompted' && !isLateCost) return;
    if (isWork || (update.sessionUpdate === 'usage_update' && update.cost?.amount)) {
      this.#isUnbilled = isWork;
      // Until the agent has worked on the prompt, it may not have stored it.
      this.parts.transcript.conversation = this.#session.conversation;
    }
    this.#turn.take(update);
  }

  #permit({ toolCall, options }: RequestPermissionRequest): RequestPermissionOutcome {
    if (this.#isCancelled) return { outcome: 'cancelled' };
    const isAllowed = mayUse(this.parts.call.access, this.#turn.kindOf(toolCall));
    this.#wasRefused ||= !isAllowed;
    if (isAllowed) this.#turn.allow(toolCall);
    else this.#turn.refuse(toolCall);
    return answerFrom(options, isAllowed);
  }
}
