import { fromBash } from '../../shell.js';
import { type Format, type Item, paragraphs, type ReadOptions, stateOf } from '../format.js';
import { fieldsByLine, frontmatterOf, hasKeys, hasTaskFile, idsIn, taskFilesOf } from '../frontmatter.js';
import { type Markdown, parseMarkdown, sectionsOf, textWithout } from '../markdown.js';
import { badList, folderOf, nameOf, type Source, sourceAt, textAt } from '../source.js';

const isTask = (text: string | undefined) => hasKeys(text, 'id', 'wave');

/** plan/PLAN.md only describes the waves. The tasks are in the sibling folder tasks/. */
const tasksOf = (source: Source) =>
  source.path.endsWith('/plan/PLAN.md') ? sourceAt(source.files, `${folderOf(folderOf(source.path))}/tasks`) : source;

function checkOf(markdown: Markdown, id: string, { notice }: ReadOptions): string[] {
  const section = sectionsOf(markdown, 2).find(({ heading }) => /^verify:?$/i.test(heading.text));
  const fences = markdown.verbatim.filter(
    ({ kind, line }) => kind === 'code' && section && line > section.line && line < section.end,
  );
  const fence =
    fences.find(({ language }) => language === 'bash') ?? fences.find(({ language }) => /^(|sh|shell)$/.test(language));
  const script = fence?.text.trim();
  if (!script) {
    notice(`${id} has no script under "Verify", so it has no check of its own.`);
    return [];
  }
  if (/\|\|\s*(true|:)$/.test(script)) notice(`The check of ${id} ends in "|| true", so it cannot fail.`);
  else if (/^[^#\n].*[^\\&|\s]\n\s*[^#\s]/m.test(script) && !/\bset -\w*e|<</.test(script)) {
    notice(`The check of ${id} has several lines and no "set -e", so the last alone may decide it.`);
  }
  return [fromBash(script)];
}

function itemOf(file: Source, head: string, options: ReadOptions): Item {
  const { fields, repeated } = fieldsByLine(head);
  if (repeated) throw badList(file, `"${repeated}" is given twice; keep one`);
  const field = (key: string) => fields.get(key)?.[0];
  const id = field('id') ?? nameOf(file.path).replace(/-.*|\.md$/, '');
  const [title = '', repo] = [field('title'), field('repo')];
  const state = stateOf(field('status'));
  if (state !== 'open') return { id, title, state, needs: [] };
  // A repair is appended as a late wave, but the waves after the one that it repairs wait for it.
  const wave = /-fix-wave-(\d+)-cycle-/.exec(nameOf(file.path))?.[1] ?? field('wave');
  if (wave !== undefined && !/^\d{1,6}$/.test(wave)) throw badList(file, `the wave "${wave}" is not a whole number`);
  if (repo)
    options.notice(`${id} belongs to the repository "${repo}", but would run in this one. Move it to a plan there.`);
  const markdown = parseMarkdown(file);
  const text = textWithout(markdown, /^(log|verify):?$/i);
  return {
    id,
    title,
    state,
    needs: idsIn(fields.get('deps')),
    files: fields.get('files'),
    wave: wave === undefined ? undefined : Number(wave),
    verify: checkOf(markdown, id, options),
    prompt: paragraphs(title, text.startsWith(`# ${id}`) ? text.replace(/.*/, '') : text),
  };
}

export const gsdPath: Format = {
  name: 'gsd-path',
  recognises: (source) => hasTaskFile(tasksOf(source), isTask),
  read(named, options) {
    const source = tasksOf(named);
    const items = taskFilesOf(source).flatMap((file) => {
      const head = frontmatterOf(file.text)?.head;
      if (head !== undefined) return itemOf(file, head, options);
      if (/^T\d/.test(nameOf(file.path)))
        throw badList(file, 'a task must start with frontmatter between two "---" lines', 1);
      options.notice(`${file.files.shown(file.path)} has no frontmatter, and is not a task.`);
      return [];
    });
    if (items.length === 0) throw badList(source, 'it holds no task file with frontmatter');
    const plan = textAt(source.files, `${folderOf(source.path)}/plan/PLAN.md`) ?? '';
    const [, quoted, bare] =
      /^[-* ]*Project verify\**:[* ]*(?:`(.+)`|([^`<\s].*))/im.exec(plan.replace(/<!--.*/g, '')) ?? [];
    const check = (quoted ?? bare)?.trim();
    // The project's check is for the finished milestone, and need not pass earlier.
    return { items, verify: check ? [{ run: fromBash(check), at: 'end' }] : [], baseMayFail: true };
  },
};
