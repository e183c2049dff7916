import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { extname, resolve } from 'node:path';
import { messageOf, Refusal } from '../../plan/refusal.js';
import { type Context, write } from '../context.js';
import { documentOf, type Messages } from '../report/document.js';
import { htmlOf } from '../report/html.js';
import { markdownOf } from '../report/markdown.js';

export interface ReportFlags {
  format?: 'md' | 'html' | 'json';
  out?: string;
  lang: 'en' | 'ko';
}

// Required and not imported, because Node 20 warns about every JSON module.
const messagesIn = (lang: ReportFlags['lang']): Messages =>
  createRequire(import.meta.url)(`../report/messages/${lang}.json`);

export async function report(context: Context, { format: asked, out, lang }: ReportFlags): Promise<void> {
  const found = await (await context.open()).report();
  const format = asked ?? (out === undefined ? (context.json ? 'json' : 'md') : extname(out).slice(1));
  const blocks = () => documentOf(found, messagesIn(lang));
  const text =
    format === 'json'
      ? `${JSON.stringify(found, null, 2)}\n`
      : format === 'html'
        ? htmlOf(blocks(), { ...found, lang })
        : markdownOf(blocks());
  if (out === undefined)
    return write(context.json && format !== 'json' ? `${JSON.stringify({ format, text })}\n` : text);

  const path = resolve(context.repo, out);
  try {
    writeFileSync(path, text);
  } catch (error) {
    throw new Refusal(
      'usage',
      `The report cannot be written: ${messageOf(error)}`,
      'Give --out a file in a folder that exists.',
    );
  }
  context.answer({ out: path, state: found.state }, () => `The report is in ${path}`);
}
