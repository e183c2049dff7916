import { markdownIn, nameOf, type Source, sourceAt } from './source.js';

export type Fields = Map<string, string[]>;

/** A document's frontmatter, and its body with every line where it was. */
export function frontmatterOf(text = ''): { head: string; body: string } | undefined {
  const [whole, head = ''] = /^\s*---[ \t]*\n([\s\S]*?)\n(?:---|\.\.\.)[ \t]*(?:\n|$)/.exec(text) ?? [];
  // A list may start with a rule, and have another further down.
  if (!whole || !/^[\w-]+:/.test(head.split('\n').find((line) => /^\s*[^#\s]/.test(line)) ?? '')) return undefined;
  if (/^[-*+] \[.\] /m.test(head)) return undefined;
  return { head, body: whole.replace(/[^\n]+/g, '') + text.slice(whole.length) };
}

export const hasKeys = (text: string | undefined, ...keys: string[]) => {
  const head = frontmatterOf(text)?.head ?? '';
  return keys.every((key) => new RegExp(`^${key}:`, 'm').test(head));
};

function scalarOf(written: string): string {
  const [, double, single] = /^\s*(?:"(.*?)"|'(.*?)')\s*(?:#.*)?$/.exec(written) ?? [];
  return double?.replaceAll('\\"', '"') ?? single?.replaceAll("''", "'") ?? written.split(/(?:^|\s)#/)[0]?.trim() ?? '';
}

/** Reads `key: value`, `[a, b]` and `- item` line by line, which takes much that YAML refuses. */
export function fieldsByLine(head: string): { fields: Fields; repeated?: string } {
  const fields: Fields = new Map();
  let repeated: string | undefined;
  let values: string[] = [];
  for (const line of head.split('\n')) {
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
      if (!/^(|null|~)$/.test(scalarOf(each))) values.push(scalarOf(each));
    }
  }
  return { fields, repeated };
}

/** For a format with a file for each task: the one file that was named, or those of the folder. */
export function taskFilesOf(source: Source): Source[] {
  if (source.text !== undefined) return [source];
  return markdownIn(source.files, source.path, 4).map((path) => sourceAt(source.files, path));
}

/** Whether the source is such a file, or has one among its first few. */
export function hasTaskFile(source: Source, isTask: (text: string | undefined) => boolean): boolean {
  if (source.text !== undefined) return isTask(source.text);
  const paths = markdownIn(source.files, source.path, nameOf(source.path) === 'tasks' ? 2 : 0);
  return paths.slice(0, 10).some((path) => isTask(sourceAt(source.files, path).text));
}
