import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { importPlan } from '../../engine/import.js';
import { quoted } from '../../plan/import/shell.js';
import { Refusal } from '../../plan/refusal.js';
import { type Context, write } from '../context.js';
import { counted, oneLine, plain } from '../text.js';

export interface ImportFlags {
  from?: string;
  tag?: string;
  out?: string;
  force?: boolean;
}

export async function importList(context: Context, path: string, { from, tag, out, force }: ImportFlags) {
  const { plan, text, notices, finished, format, ...list } = await importPlan({ repo: context.repo, path, from, tag });
  if (out !== undefined) {
    const target = resolve(context.repo, out);
    if (target === resolve(context.repo, path)) {
      throw new Refusal('usage', `${out} is the task list itself.`, 'Give --out another path, such as ashore.yaml.');
    }
    if (existsSync(target) && !force) {
      throw new Refusal('usage', `${out} exists already.`, 'Give --out another path, or replace it with --force.');
    }
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, out.endsWith('.json') ? `${JSON.stringify(plan, null, 2)}\n` : text, {
      flag: force ? 'w' : 'wx',
    });
  }

  if (context.json) context.answer(plan, () => '');
  else if (out === undefined) await write(plain(text));
  for (const notice of notices) process.stderr.write(`! ${oneLine(notice)}\n`);
  const leftOut = finished > 0 ? `, and ${finished} left out as finished` : '';
  process.stderr.write(`${oneLine(list.path)} (${format}): ${counted(plan.tasks.length, 'task')}${leftOut}.\n`);
  if (out === undefined) return;
  const flags = [...(context.repo === '.' ? [] : ['-C', context.repo]), ...(out === 'ashore.yaml' ? [] : ['-f', out])];
  const next = ['ashore', 'plan', ...flags].map(quoted).join(' ');
  context.words.write(`${oneLine(`Wrote ${out}. Set its "agent" and "verify", then: ${next}`)}\n`);
}
