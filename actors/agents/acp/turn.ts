import type { SessionUpdate, ToolCallUpdate, ToolKind } from '@agentclientprotocol/sdk';
import { objectOf, shortLine } from '../programs/activity.js';
import type { Transcript } from '../programs/adapter.js';
import type { TurnSpend } from './spend.js';

const verbs: Partial<Record<ToolKind, string>> = {
  read: 'reading',
  edit: 'editing',
  delete: 'deleting',
  move: 'moving',
  search: 'searching for',
  execute: 'running',
  fetch: 'fetching',
};

interface Tool {
  kind?: ToolKind;
  title?: string;
  object?: string;
  /** What the log last said of it. */
  shown?: string;
}

/** Turns the updates of one turn into a transcript and a log. */
export class Turn {
  /** The last piece of the agent's last message. */
  lastPiece = '';
  readonly #open = new Map<string, Tool>();
  readonly #ended = new Set<string>();
  #message: { id?: string | null; text: string } | undefined;

  constructor(
    private readonly transcript: Transcript,
    private readonly spend: TurnSpend,
    private readonly cwd: string,
    private readonly log: (line: string) => void,
    /** A secret that is split between two pieces of a message shows only once they are joined. */
    private readonly mask: (text: string) => string,
  ) {}

  take(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        if (update.content.type === 'text') this.#append(update.content.text, update.messageId);
        this.spend.addReply(update._meta?.usage);
        break;
      case 'tool_call':
      case 'tool_call_update':
        // An agent may give the calls of two replies the same id.
        if (update.sessionUpdate === 'tool_call') this.#ended.delete(update.toolCallId);
        this.#follow(update);
        break;
      case 'usage_update':
        this.spend.update(update);
        break;
    }
  }

  /** A request for permission may leave out what an update has said. */
  kindOf(call: ToolCallUpdate): ToolKind | undefined {
    return this.#merged(call).kind;
  }

  /** A call has been allowed. Some agents send no other word of it until it ends. */
  allow(call: ToolCallUpdate): void {
    this.#follow({ ...call, status: 'in_progress' });
  }

  refuse(call: ToolCallUpdate): void {
    const shown = `refused, as this role only reads: ${activityOf(this.#merged(call))}`;
    this.flush();
    this.log(shown);
    this.#open.set(call.toolCallId, { shown });
    this.#ended.delete(call.toolCallId);
    this.#follow({ toolCallId: call.toolCallId, status: 'failed' });
  }

  /** Logs the message so far, which is the agent's answer unless another follows. */
  flush(): void {
    const text = this.mask(this.#message?.text.trim() ?? '');
    this.#message = undefined;
    if (text === '') return;
    this.transcript.message = text;
    this.log(text);
  }

  #append(text: string, id: string | null | undefined): void {
    if (text === '') return;
    if (id && this.#message?.id && id !== this.#message.id) this.flush();
    this.#message = { id, text: (this.#message?.text ?? '') + text };
    this.lastPiece = text;
  }

  #merged({ toolCallId, kind, title, rawInput, locations }: ToolCallUpdate): Tool {
    const known = this.#open.get(toolCallId);
    const tool = { ...known, kind: kind ?? known?.kind, title: title ?? known?.title };
    // The location of a command or a search is only its folder.
    const path = tool.kind === 'execute' || tool.kind === 'search' ? undefined : locations?.[0]?.path;
    return { ...tool, object: objectOf(rawInput, this.cwd) ?? objectOf({ path }, this.cwd) ?? known?.object };
  }

  #follow(call: ToolCallUpdate): void {
    const { transcript } = this;
    const { toolCallId, status } = call;
    if (this.#ended.has(toolCallId)) return;
    if (!this.#open.has(toolCallId)) this.flush();
    const tool = this.#merged(call);
    const hasEnded = status === 'completed' || status === 'failed';
    // A pending call may not have its input yet.
    if (tool.shown === undefined && (tool.object !== undefined || hasEnded || status === 'in_progress')) {
      tool.shown = activityOf(tool);
      this.log(tool.shown);
    }
    if (hasEnded) {
      this.#open.delete(toolCallId);
      this.#ended.add(toolCallId);
    } else this.#open.set(toolCallId, tool);
    const current = [...this.#open.values()].at(-1) ?? tool;
    transcript.activity = current.shown ?? activityOf(current);
    transcript.isInTool = this.#open.size > 0;
    if (!transcript.isInTool) this.spend.nextRequest();
  }
}

function activityOf({ kind, title = 'a tool', object }: Tool): string {
  const verb = kind && verbs[kind];
  const named = object ?? (kind === 'execute' ? title : undefined);
  return verb && named ? `${verb} ${shortLine(named)}` : `using ${shortLine(title)}`;
}
