import { z } from 'zod';
import { isFunctionCommand } from '../../plan/functions.js';
import { limits } from '../../plan/limits.js';
import { messageOf } from '../../plan/refusal.js';
import { anyText, listOf, name } from '../../plan/schema/values.js';
import { listed } from '../../plan/warnings.js';
import { runUserCommand } from '../user-command.js';
import type { Entry, Question, Reading } from './source.js';

// The source `command`: a program of the user's that prints a tracker's tasks, or a function that returns them.

const task = z
  .looseObject({ id: name, title: anyText.nullish(), prompt: anyText.nullish(), needs: listOf(anyText).nullish() })
  .refine(({ title, prompt }) => `${title ?? ''}${prompt ?? ''}`.trim() !== '', 'has neither a prompt nor a title')
  .refine(({ prompt }) => Buffer.byteLength(prompt ?? '') <= limits.promptBytes, 'has a prompt of more than 4 MB');

const reply = z.looseObject({ tasks: z.array(z.unknown()).max(limits.tasks) });

/** Whether a value beside `tasks` says that there is more, or that something failed, as `hasNextPage: true` does. */
const saysSomething = (value: unknown): boolean =>
  value instanceof Object ? Object.values(value).some(saysSomething) : Boolean(value);

/** What a source's command has printed. */
export async function printedBy(command: string, cwd: string): Promise<unknown> {
  const { stdout, failure } = await runUserCommand(command, { cwd, isRead: true });
  if (failure) throw new Error(`The source's command ${failure}`);
  try {
    return JSON.parse(stdout);
  } catch (error) {
    throw new Error(`The source's command did not print one JSON object: ${messageOf(error)}`);
  }
}

function entriesIn(data: unknown, command: string) {
  const parsed = reply.safeParse(data);
  const must = isFunctionCommand(command) ? '"list" must return' : 'command must print';
  if (!parsed.success) throw new Error(`The source's ${must} {"tasks": [...]}, with ${limits.tasks} at most.`);

  const { tasks, ...rest } = parsed.data;
  const entries = new Map<string, Entry>();
  const faults = Object.keys(rest).flatMap((key) => (saysSomething(rest[key]) ? `it has "${key}" beside "tasks"` : []));
  const unknown = new Set<string>();
  for (const [index, each] of tasks.entries()) {
    const { data: given, error } = task.safeParse(each);
    const [issue] = error?.issues ?? [];
    if (!given) faults.push(`${z.core.toDotPath(['tasks', index, ...(issue?.path ?? [])])} ${issue?.message}`);
    else if (entries.has(given.id)) faults.push(`it lists ${given.id} twice`);
    else {
      const { id, title, prompt, needs, ...more } = given;
      for (const key of Object.keys(more)) unknown.add(key);
      const words = {
        title: title?.trim() || undefined,
        prompt: (prompt?.trim() || title || '').replaceAll('\r\n', '\n'),
      };
      entries.set(id, { id, words, needs: (needs ?? []).map((need) => ({ id: need, name: need, isOpen: true })) });
    }
  }
  const warnings = [
    faults.length > 0 && `The source's reply may be partial, so it cancels nothing: ${faults.slice(0, 3).join('; ')}.`,
    unknown.size > 0 && `A source gives only id, title, prompt and needs. Ignored: ${listed([...unknown])}.`,
  ];
  return { entries, isWhole: faults.length === 0, warning: warnings.filter(Boolean).join(' ') || undefined };
}

export async function readCommand(command: string, ask: () => Promise<unknown>, { known }: Question): Promise<Reading> {
  try {
    const { entries, isWhole, warning } = entriesIn(await ask(), command);
    const missing = known.filter(({ id, isWanted }) => isWhole && isWanted && !entries.has(id));
    // A list that shifts between two pages leaves a task out, and is unlikely to do so twice.
    const again = missing.length > 0 ? entriesIn(await ask(), command) : undefined;
    const gone = missing.filter(({ id }) => again?.isWhole && !again.entries.has(id));
    const withdrawn = gone.map(({ id }) => ({ id, why: 'its source no longer lists it', isClosed: false }));
    return { entries: [...entries.values()], withdrawn, warning };
  } catch (error) {
    return {
      entries: [],
      withdrawn: [],
      failure: {
        message: messageOf(error),
        remedy: isFunctionCommand(command) ? 'It is tried again.' : `Try it yourself: ${command}`,
      },
    };
  }
}
