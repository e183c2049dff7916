import { fromBash, shellWord } from '../../shell.js';
import { listed } from '../../warnings.js';
import { type Format, type Item, paragraphs } from '../format.js';
import { badList, exists, folderOf, textAt } from '../source.js';

const columns = ['id', 'deps', 'difficulty', 'files', 'dwarf', 'qa', 'title'];

/** A spreadsheet puts quotes around a cell that holds a comma. */
const cellsOf = (line: string) =>
  line.split('\t').map((cell) => /^"((?:[^"]|"")*)"$/.exec(cell.trim())?.[1]?.replaceAll('""', '"') ?? cell.trim());

const isHeader = (line: string) => /^[\s"#]*id[\s"]+deps[\s"]/i.test(line);
const listIn = (cell = '') => cell.split(',').flatMap((each) => (/^-?$/.test(each.trim()) ? [] : each.trim()));

/** forge never runs tasks with overlapping files together, so each shared path becomes a lock. */
function withLocks(items: Item[]): Item[] {
  const pathsOf = ({ files = [], state }: Item) =>
    state === 'open' ? files.map((path) => path.replace(/^\.\/|\/$/g, '')) : [];
  const named = new Set(items.flatMap(pathsOf));
  const covering = (path: string) =>
    ['.', ...path.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/'))].filter((each) =>
      named.has(each),
    );
  const locks = items.map((item) => [...new Set(pathsOf(item).flatMap((path) => covering(path).slice(0, 1)))]);
  const holders = new Map<string, number>();
  for (const lock of locks.flat()) holders.set(lock, (holders.get(lock) ?? 0) + 1);
  return items.map((item, index) => ({
    ...item,
    lock: locks[index]?.filter((lock) => lock && holders.get(lock) !== 1),
  }));
}

export const forge: Format = {
  name: 'forge',
  recognises: ({ path, text = '' }) =>
    text
      .split('\n', 50)
      .some((line) => isHeader(line) || (path.endsWith('.tsv') && line.split('\t').length === columns.length)),
  read(source, { notice }) {
    const { files } = source;
    const folder = folderOf(source.path);
    const lines = (source.text ?? '').split('\n');
    const header = lines.findIndex(isHeader);
    const promptless: string[] = [];
    const items = lines.flatMap((line, index): Item[] => {
      const cells = cellsOf(line);
      const isAboveTable = index < header && cells.filter(Boolean).length < 3;
      if (isAboveTable || isHeader(line) || cells[0]?.startsWith('#') || cells.every((cell) => cell === '')) return [];
      const [id, deps, , paths, dwarf, , title = '', ...extra] = cells;
      if (!id || cells.length < columns.length || cells.filter(Boolean).length === 1) {
        throw badList(source, `a row needs an id and 7 columns with tabs between: ${columns.join(', ')}`, index + 1);
      }
      if (extra.some(Boolean)) notice(`${id} has more than 7 columns. Left out: ${extra.join(' ').trim()}`);
      const own = (name: string) => (/\/|^\.+$/.test(id) ? undefined : textAt(files, `${folder}/tasks/${id}/${name}`));
      if (/^MERGED\b/.test(own('status')?.trim() ?? '')) return [{ id, title, state: 'done', needs: [] }];
      const script = `${folder}/tasks/${id}/run`;
      const run = dwarf === 'script' && exists(files, script) ? shellWord(files.shown(script)) : undefined;
      if (run) notice(`${id} runs ${run} in its worktree, so that script must be committed.`);
      const prompt = own('prompt.md');
      if (!run && !prompt?.trim()) promptless.push(id);
      const asked = paragraphs(title, own('approach.md'), prompt);
      return [{ id, title, state: 'open', needs: listIn(deps), files: listIn(paths), run, prompt: asked }];
    });
    if (items.length === 0) throw badList(source, `it has no row of ${columns.join(', ')}`);
    if (promptless.length > 0) notice(`There is no prompt.md for ${listed(promptless)}, so the title is the prompt.`);
    notice('The dwarf and qa columns are not carried over. Choose with "agent" and "review".');
    if (items.some((item) => item.files?.length))
      notice('forge only warns of a change outside "files". Here it fails.');
    const check = (textAt(files, `${folder}/verify_cmd`) ?? textAt(files, `${files.root}/.forge/verify`))?.trim();
    if (exists(files, `${folder}/verify.d`) || exists(files, `${files.root}/.forge/verify.d`))
      notice('The lanes in verify.d are not carried over. Add their commands to "verify".');
    return { items: withLocks(items), verify: check ? [fromBash(check)] : [] };
  },
};
