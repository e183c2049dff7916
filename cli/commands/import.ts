import { type ImportOptions, importPlan } from '../../engine/setup/import.js';
import { shellWord } from '../../plan/shell.js';
import { type Context, write } from '../context.js';
import { counted, oneLine, plain, warn } from '../text.js';

export async function importList(context: Context, given: string, flags: Partial<ImportOptions>): Promise<void> {
  const { repo } = context;
  const { out } = flags;
  const { plan, text, notices, finished, format, path } = await importPlan({ ...flags, repo, path: given });
  if (context.json) context.printResult(plan);
  else if (out === undefined) await write(plain(text));

  for (const notice of notices) warn(notice);
  const leftOut = finished > 0 ? `, and ${finished} left out as finished` : '';
  process.stderr.write(`${oneLine(path)} (${format}): ${counted(plan.tasks.length, 'task')}${leftOut}.\n`);
  if (out === undefined) return;
  const place = [...(repo === '.' ? [] : ['-C', repo]), ...(out === 'ashore.yaml' ? [] : ['-f', out])];
  const next = ['ashore', 'plan', ...place].map(shellWord).join(' ');
  context.textStream.write(`${oneLine(`Wrote ${out}. Set its "agent" and "verify", then: ${next}`)}\n`);
}
