import { z } from 'zod';
import { pattern } from '../../schema/values.js';
import { fromBash, shellWord } from '../../shell.js';
import { type Format, type ImportedCheck, type Item, paragraphs, type ReadOptions } from '../format.js';
import { frontmatterOf, titleIn } from '../frontmatter.js';
import { parseJson, texts, validated } from '../json.js';
import { joinLines, parseMarkdown, sectionsOf, textWithout } from '../markdown.js';
import { badList, exists, folderOf, nameOf, type Source, sourceAt, textAt } from '../source.js';

const manifest = z.object({
  loop_id: z.string(),
  tasks: z.array(z.object({ id: z.string(), depends_on: texts })),
});

const number = z.coerce.number().nonnegative().nullish();
const command = z
  .object({
    argv: texts,
    cmd: z.string().nullish(),
    exit_code: number,
    timeout_sec: number,
    stdout_contains: texts,
    stdout_not_contains: texts,
  })
  .refine(({ argv, cmd }) => argv.length > 0 || cmd?.trim(), 'needs "argv" or "cmd"');
const forbidden = z.preprocess(
  (value) => (typeof value === 'string' ? { pattern: value } : value),
  z.object({ pattern: z.string(), files: texts, severity: z.string().nullish() }),
);
const expectations = z.object({
  verification_commands: z.array(command).default([]),
  required_files: texts,
  forbidden_files: texts,
  forbidden_patterns: z.array(forbidden).default([]),
  max_deps_added: number,
});

/** A loop's queue.md stands for the meta.md beside it. */
const metaOf = (source: Source) =>
  nameOf(source.path) === 'queue.md' ? sourceAt(source.files, `${folderOf(source.path)}/meta.md`) : source;

function checkOf(given: z.output<typeof command>): ImportedCheck {
  const run = given.argv.length > 0 ? given.argv.map(shellWord).join(' ') : fromBash(given.cmd ?? '');
  const [contains, notContains] = [given.stdout_contains, given.stdout_not_contains].map((all) =>
    all.filter((each) => each.trim()),
  );
  const expected = {
    ...(given.exit_code && { exit: given.exit_code }),
    ...(contains?.length && { contains }),
    ...(notContains?.length && { notContains }),
    ...(given.timeout_sec && { timeout: given.timeout_sec }),
  };
  return Object.keys(expected).length > 0 ? { run, ...expected } : run;
}

function checksOf(file: Source, id: string, { notice }: ReadOptions): Partial<Item> {
  if (file.text === undefined) {
    notice(`${id} has no spec.expected.json, so it has no check of its own.`);
    return {};
  }
  const expected = validated(file, expectations, parseJson(file));
  const patterns = expected.forbidden_patterns.filter((each) => {
    const isKept = each.files.length === 0 && each.severity !== 'warning' && pattern.safeParse(each.pattern).success;
    if (!isKept) notice(`The forbidden pattern ${each.pattern} of ${id} is not carried over.`);
    return isKept;
  });
  for (const path of expected.forbidden_files.filter((each) => exists(file.files, `${file.files.root}/${each}`))) {
    notice(`${id} forbids ${path}, which exists, so the task must remove it. To keep it unchanged, use "protect".`);
  }
  return {
    verify: expected.verification_commands.map(checkOf),
    requires: expected.required_files,
    forbids: expected.forbidden_files,
    forbidPatterns: patterns.map((each) => each.pattern),
    maxNewDependencies: expected.max_deps_added ?? undefined,
  };
}

export const devlyn: Format = {
  name: 'devlyn',
  recognises: (source) =>
    /^[ \t]*(```|~~~)(?:(?!```|~~~)[\s\S])*"loop_id"\s*:/m.test(metaOf(source).text?.slice(0, 20_000) ?? ''),
  read(named, options) {
    const source = metaOf(named);
    const [{ files }, folder, markdown] = [source, folderOf(source.path), parseMarkdown(source)];
    const fence = markdown.verbatim.find(({ kind, text }) => kind === 'code' && text.includes('"loop_id"'));
    if (!fence) throw badList(source, 'it has no JSON fence with "loop_id"; name the meta.md of a loop');
    const { loop_id: loop, tasks } = validated(source, manifest, parseJson(source, fence.text));
    const queue = textAt(files, `${folder}/queue.md`) ?? '';
    const marks = new Map(
      [...queue.matchAll(/^[ \t]*(?:[-*+]|\d+[.)])\s+\[(.)\]\s+(\S+)/gm)].map(([, mark, id]) => [id, mark]),
    );
    const constraints = sectionsOf(markdown, 2).filter(({ heading }) => /^constraints/i.test(heading.text));
    options.notice(
      'base_ref and delivery are not carried over. The run starts from the current branch, or from "base".',
    );

    const items = tasks.map(({ id, depends_on }): Item => {
      const needs = depends_on.map((need) => (need.startsWith(`${loop}.`) ? need.slice(loop.length + 1) : need));
      const mark = marks.get(`${loop}.${id}`)?.toLowerCase();
      if (mark === 'x') return { id, title: id, state: 'done', needs };
      if (mark === 'f') options.notice(`${id} failed under devlyn, and is kept to be tried again.`);
      const spec = sourceAt(files, `${folder}/${id}/spec.md`);
      if (spec.text === undefined) options.notice(`${id} has no spec.md, so its id is all that its prompt says.`);
      const title = titleIn(frontmatterOf(spec.text)?.head ?? '') ?? id;
      return {
        ...checksOf(sourceAt(files, `${folder}/${id}/spec.expected.json`), id, options),
        id,
        title,
        state: 'open',
        needs,
        prompt: paragraphs(
          textWithout(parseMarkdown(spec), /^$/) || title,
          ...constraints.map(({ line, end }) => joinLines(markdown.lines.slice(line, end))),
        ),
      };
    });
    return { name: loop, items };
  },
};
