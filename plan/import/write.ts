import { Document, isScalar, visit } from 'yaml';
import type { ImportedPlan } from './format.js';

const asComment = (text: string) => `# ${text.replace(/[\s\p{Cc}]+/gu, ' ')}`.trimEnd();

/** The comment lines that say where a plan was imported from, and what was lost. */
export const importHeader = (origin: string, notices: string[]) =>
  [`Imported from ${origin}.`, ...notices.map((notice) => `! ${notice}`)].map(asComment).join('\n');

/** Renders an imported plan as YAML for a person to edit. */
export function planText(plan: ImportedPlan, origin: string, notices: string[]): string {
  const tasks = plan.tasks.map(({ id, title, needs, prompt, ...rest }) => ({
    id,
    title,
    needs: needs.length > 0 ? needs : undefined,
    ...rest,
    prompt: prompt === title ? undefined : prompt,
  }));
  const document = new Document({ ...plan, tasks }, { aliasDuplicateObjects: false });
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || !(value instanceof Object)) return;
      if (key.value === 'needs' || key.value === 'lock') Object.assign(value, { flow: true });
      if (key.value === 'tasks') Object.assign(key, { spaceBefore: Object.keys(plan).length > 1 });
    },
    Map(index, node, ancestors) {
      if (ancestors.length === 4 && node.has('id') && index !== 0) node.spaceBefore = true;
    },
  });
  const blanks = [
    '# agent: claude     # or: ashore run --agent claude',
    ...(plan.verify ? [] : ['# verify: npm test  # what every landing must pass']),
  ];
  return [
    importHeader(origin, notices),
    blanks.join('\n'),
    document.toString({ lineWidth: 0, blockQuote: 'literal', flowCollectionPadding: false }),
  ].join('\n\n');
}
