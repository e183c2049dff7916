import { z } from 'zod';
import { listed } from '../../warnings.js';
import { bulleted, type Format, paragraphs, withHeading } from '../format.js';
import { isJsonWith, parseJson, prose, texts, validated } from '../json.js';

const story = z.object({
  id: z.string().nullish(),
  title: prose,
  description: prose,
  acceptanceCriteria: prose,
  notes: prose,
  priority: prose.transform((all) => all.join(' ')),
  passes: z.unknown().optional(),
  dependsOn: texts,
});

const prd = z.object({ description: prose, userStories: z.array(story) });

/** Stories without a numeric priority come last. */
const rankOf = (priority: string) => Number(/^\s*P?(-?\d+(?:\.\d+)?)\s*$/i.exec(priority)?.[1] ?? Number.MAX_VALUE);

export const ralph: Format = {
  name: 'ralph',
  recognises: (source) => isJsonWith(source, 'userStories'),
  read(source, { notice }) {
    const { description, userStories } = validated(source, prd, parseJson(source));
    const stories = userStories.map((each, index) => ({ ...each, id: each.id ?? String(index + 1) }));
    const unranked = stories.filter(({ priority }) => priority !== '' && rankOf(priority) === Number.MAX_VALUE);
    if (unranked.length > 0) {
      const names = unranked.map(({ id, priority }) => `${id} (${priority})`);
      notice(`A priority that is not a number comes last, in the file's order: ${listed(names)}.`);
    }
    return {
      context: paragraphs(...description),
      isSequence: stories.every(({ dependsOn }) => dependsOn.length === 0),
      items: stories
        .toSorted((a, b) => rankOf(a.priority) - rankOf(b.priority))
        .map(({ id, title, description, acceptanceCriteria, notes, passes, dependsOn }) => ({
          id,
          title: title.join(' '),
          state: passes === true || passes === 'true' ? 'done' : 'open',
          needs: dependsOn,
          prompt: paragraphs(
            ...title,
            ...description,
            withHeading('Acceptance criteria', bulleted(acceptanceCriteria)),
            withHeading('Notes', paragraphs(...notes)),
          ),
        })),
    };
  },
};
