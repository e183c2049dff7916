import type { News } from '../../machines/issue/context.js';
import type { Answer, Call } from '../../machines/round.js';
import { type Block, paragraph } from './document.js';
import { renderWithin } from './pull-request.js';

// What ashore says on pull requests and issues. An agent's words stay text there: they mention nobody and link nothing.

const room = 30_000;

/** Each line of the text becomes a paragraph, or an item if it was one. */
function blocksOf(text: string): Block[] {
  const blocks: Block[] = [];
  for (const line of text.split('\n').filter((each) => each.trim() !== '')) {
    const [item, last] = [/^\s*[-*] +(.*)/.exec(line)?.[1], blocks.at(-1)];
    if (item === undefined) blocks.push(paragraph(line));
    else if (last?.type === 'list') last.items.push(item);
    else blocks.push({ type: 'list', items: [item] });
  }
  return blocks;
}

const quoted = (text: string) => renderWithin(blocksOf(text), room).trimEnd().replace(/^/gm, '> ');

export function replyText({ words, pushed }: Answer): string {
  const lead = pushed ? `Pushed ${pushed}, after ashore's checks.` : 'Nothing was changed.';
  return [lead, ...(words.length > 0 ? words.map(quoted) : pushed ? [] : ['No reason was given.'])].join('\n\n');
}

function needText(message: string, remedy: string, isQuestion: boolean): string {
  if (isQuestion)
    return `The agent asks:\n\n${quoted(message)}\n\nAnswer with a comment here. Only people with write access are heard.`;
  const commands = renderWithin([{ type: 'code', text: remedy.replace(/ {4}/g, '\n') }], room);
  return `This needs a person:\n\n${quoted(message)}\n\nWhere ashore runs:\n\n${commands}`.trimEnd();
}

export const callText = ({ message, remedy, isQuestion }: Call) => needText(message, remedy, isQuestion);

export function statusText(task: string, { event, message = '', remedy = '', url, askedAt }: News): string {
  const link = url ? ` ${url}` : '';
  const texts: Record<News['event'], () => string> = {
    held: () => `ashore has not started on this:\n\n${quoted(message)}`,
    queued: () => `ashore has this in its queue, as the task \`${task}\`.`,
    started: () => `ashore is working on this, as the task \`${task}\`.`,
    waiting: () => `${needText(message, remedy, askedAt !== undefined)}${link && `\n\nThe pull request:${link}`}`,
    blocked: () => texts.waiting(),
    cancelled: () => `ashore has stopped working on this, and has kept its work:\n\n${quoted(message)}`,
    landed: () =>
      `The work has passed its checks${url ? `, and is in a pull request:${link}` : ', and has yet to be delivered.'}${message && `\n\n${quoted(message)}`}`,
    delivered: () => (url ? `The work is merged: ${url}` : 'The work is in the base.'),
  };
  return texts[event]();
}
