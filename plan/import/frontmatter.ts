import { parseDocument } from 'yaml';
import { markdownIn, nameOf, type Source, sourceAt } from './source.js';

/** Splits off the frontmatter. The body keeps its line numbers. */
export function frontmatterOf(text = ''): { head: string; body: string } | undefined {
  const [whole, head = ''] = /^\s*---[ \t]*\n([\s\S]*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)/.exec(text) ?? [];
  // Not frontmatter: a task list may start with a horizontal rule, and have another further down.
  if (!whole || !/^[\w-]+:/.test(head.split('\n').find((line) => /^\s*[^#\s]/.test(line)) ?? '')) return undefined;
  if (/^[-*+] \[.\] /m.test(head)) return undefined;
  return { head, body: whole.replace(/[^\n]+/g, '') + text.slice(whole.length) };
}

export const hasKeys = (text: string | undefined, ...keys: string[]) => {
  const head = frontmatterOf(text)?.head ?? '';
  return keys.every((key) => new RegExp(`^${key}:`, 'm').test(head));
};

function scalarOf(written: string, isTitle: boolean): string {
  // In a title, `#12` is an issue's number.
  const comment = isTitle ? /(?:^|\s)#(?!\d)/ : /(?:^|\s)#/;
  const [, double, single] = /^\s*(?:"(.*?)"|'(.*?)')\s*(?:#.*)?$/.exec(written) ?? [];
  return double?.replaceAll('\\"', '"') ?? single?.replaceAll("''", "'") ?? written.split(comment)[0]?.trim() ?? '';
}

/** A formatter breaks a long `[a, b]` over several lines, and may start it below its key. */
const unwrapped = (head: string) =>
  head.replace(/^[\w-]+:[ \t]*(?:\n[ \t]+)?\[[^\]\n]*(?:\n[ \t][^\]\n]*)*\n?\]/gm, (list) =>
    list.includes('\n') ? list.replace(/[ \t]#.*/g, '').replaceAll('\n', ' ') : list,
  );

/** Reads `key: value`, `[a, b]` and `- item` line by line, and so accepts much invalid YAML. */
export function fieldsByLine(head: string): { fields: Map<string, string[]>; repeated?: string } {
  const fields = new Map<string, string[]>();
  let repeated: string | undefined;
  let values: string[] = [];
  for (const line of unwrapped(head).split('\n')) {
    const [, key, value = ''] = /^([\w-]+):(.*)$/.exec(line) ?? [];
    if (key !== undefined) {
      if (fields.has(key)) repeated ??= key;
      values = [];
      fields.set(key, values);
    }
    const inline = key === 'title' ? undefined : /^\s*\[(.*?)\]\s*(?:#.*)?$/.exec(value)?.[1];
    const written = key === undefined ? [/^\s*-\s(.*)$/.exec(line)?.[1] ?? ''] : [value];
    for (const each of inline?.match(/\s*(?:"[^"]*"|'[^']*')|(?:\{[^{}]*\}|[^,])+/g) ??
      (inline === '' ? [] : written)) {
      const scalar = scalarOf(each, key === 'title');
      if (!/^(|null|~)$/.test(scalar)) values.push(scalar);
    }
  }
  return { fields, repeated };
}

/** The title, as YAML reads it if it is quoted or folded. Other lines need not be valid YAML. */
export function titleIn(head: string): string | undefined {
  const entry = /^title:.*(?:\n[ \t].*)*/m.exec(head)?.[0] ?? '';
  const document = parseDocument(entry, { schema: 'failsafe', logLevel: 'silent' });
  const title: unknown = document.errors.length === 0 ? document.get('title') : undefined;
  const isFolded = /^title:\s*(["'>|]|.*\n\s+\S)/.test(entry);
  return typeof title === 'string' && isFolded ? title : fieldsByLine(entry).fields.get('title')?.[0];
}

/** The ids in a field, which may be written as `a, b` with no brackets. */
export const idsIn = (values: string[] = []) => values.flatMap((each) => each.split(/\s*,\s*/)).filter(Boolean);

/** For formats with one file per task: the named file, or the files in the named folder. */
export function taskFilesOf(source: Source): Source[] {
  if (source.text !== undefined) return [source];
  return markdownIn(source.files, source.path, 4).map((path) => sourceAt(source.files, path));
}

/** Whether the source is a task file, or a folder with one among its first few files. */
export function hasTaskFile(source: Source, isTask: (text: string | undefined) => boolean): boolean {
  if (source.text !== undefined) return isTask(source.text);
  const paths = markdownIn(source.files, source.path, nameOf(source.path) === 'tasks' ? 2 : 0);
  return paths.slice(0, 10).some((path) => isTask(sourceAt(source.files, path).text));
}
