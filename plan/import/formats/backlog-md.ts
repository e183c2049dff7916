import { listed } from '../../warnings.js';
import { type Format, type Item, paragraphs, type ReadOptions, stateOf } from '../format.js';
import { fieldsByLine, frontmatterOf, hasKeys, hasTaskFile, idsIn, taskFilesOf, titleIn } from '../frontmatter.js';
import { parseMarkdown, textWithout } from '../markdown.js';
import { badList, byNumber, folderOf, markdownIn, nameOf, type Source, textAt } from '../source.js';

/** A project may define its own statuses. If none is a known word for done, the last one means done. */
function ownDoneStatus({ files }: Source, folder: string, { notice }: ReadOptions): string | undefined {
  const statuses = fieldsByLine(textAt(files, `${folder}/config.yml`) ?? '').fields.get('statuses') ?? [];
  if (statuses.length < 2 || statuses.some((status) => stateOf(status) === 'done')) return undefined;
  notice(`The status "${statuses.at(-1)}" is taken to mean done, as it is the last in config.yml.`);
  return statuses.at(-1);
}

export const backlogMd: Format = {
  name: 'backlog-md',
  recognises: (source) =>
    hasTaskFile(source, (text) =>
      hasKeys(text, 'id', 'title', /backlog\//.test(source.path) ? 'status' : 'dependencies'),
    ),
  read(source, options) {
    const { files, path } = source;
    const folder = /^(.*)\/tasks(?:\/|$)/.exec(path)?.[1] ?? folderOf(path);
    const doneStatus = ownDoneStatus(source, folder, options);
    const entries = taskFilesOf(source).flatMap((file) => {
      const head = frontmatterOf(file.text)?.head;
      if (head !== undefined || /\d - /.test(nameOf(file.path))) return { file, head, ...fieldsByLine(head ?? '') };
      if (!/^readme/i.test(nameOf(file.path)))
        options.notice(`${files.shown(file.path)} has no frontmatter, and is not a task.`);
      return [];
    });
    if (entries.length === 0) throw badList(source, 'it holds no task file with frontmatter');

    const numberOf = (id = '') => id.replace(/^\D+/, '');
    const children = new Map<string, string[]>();
    for (const { fields } of entries) {
      const [id = '', parent] = [fields.get('id')?.[0], fields.get('parent_task_id')?.[0]];
      const key = numberOf(parent) || (/^(.+)\.\d+$/.exec(numberOf(id))?.[1] ?? '');
      if (key) children.set(key, [...(children.get(key) ?? []), id]);
    }

    const items = entries.map(({ file, head = '', fields }): Item => {
      const [namedId = '', ...namedTitle] = nameOf(file.path).replace(/\.md$/i, '').split(' - ');
      const id = fields.get('id')?.[0] ?? namedId;
      const title = titleIn(head) ?? namedTitle.join(' - ');
      const status = fields.get('status')?.[0];
      const state = status !== undefined && status === doneStatus ? 'done' : stateOf(status);
      if (state !== 'open') return { id, title, state, needs: [] };
      const subtasks = children.get(numberOf(id));
      if (subtasks)
        options.notice(`${id} has subtasks, which it does not wait for. Remove it if it only sums them up.`);
      return {
        id,
        title,
        state,
        needs: idsIn(fields.get('dependencies')),
        prompt: paragraphs(
          title,
          textWithout(parseMarkdown(file), /^(final summary|comments)$/i),
          subtasks && `Its subtasks (${listed(subtasks)}) are done apart from it. Do only what none of them covers.`,
        ),
      };
    });
    const past = ['completed', 'archive'].flatMap((name) => markdownIn(files, `${folder}/${name}`, 2));
    return {
      items: items.toSorted((a, b) => byNumber(numberOf(a.id), numberOf(b.id))),
      finishedElsewhere: past.flatMap((each) => /^[\p{L}_-]*\d+(\.\d+)*/u.exec(nameOf(each))?.[0] ?? []),
    };
  },
};
