import { writeFileSync } from 'node:fs';
import { extname, resolve } from 'node:path';
import { type Block, documentOf, messagesIn } from '../../engine/report/document.js';
import { markdownOf } from '../../engine/report/markdown.js';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { type Context, write } from '../context.js';
import { htmlOf } from '../views/report-html.js';

interface ReportFlags {
  format?: 'md' | 'html' | 'json';
  out?: string;
  lang: 'en' | 'ko';
}

export async function report(context: Context, { format: asked, out, lang }: ReportFlags): Promise<void> {
  const found = await (await context.openWithWarnings()).report();
  const format = asked ?? (out === undefined ? (context.json ? 'json' : 'md') : extname(out).slice(1));
  const render = (blocks: Block[]) => (format === 'html' ? htmlOf(blocks, { ...found, lang }) : markdownOf(blocks));
  const text = format === 'json' ? `${JSON.stringify(found, null, 2)}\n` : render(documentOf(found, messagesIn(lang)));
  if (out === undefined)
    return write(context.json && format !== 'json' ? `${JSON.stringify({ format, text })}\n` : text);

  const path = resolve(context.repo, out);
  try {
    writeFileSync(path, text);
  } catch (error) {
    const remedy = 'Give --out a file in a folder that exists.';
    throw new Refusal('usage', `The report cannot be written: ${messageOf(error)}`, remedy);
  }
  context.printResult({ out: path, state: found.state }, () => `The report is in ${path}`);
}
