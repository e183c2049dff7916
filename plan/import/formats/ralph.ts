import { z } from 'zod';
import { bulleted, type Format, headed, paragraphs } from '../format.js';
import { isJsonWith, parseJson, prose, shaped, texts } from '../json.js';

const story = z.object({
  id: z.string().nullish(),
  title: prose,
  description: prose,
  acceptanceCriteria: prose,
  notes: prose,
  priority: z.coerce.number().catch(Number.MAX_VALUE),
  passes: z.unknown().optional(),
  dependsOn: texts,
});

const prd = z.object({ description: prose, userStories: z.array(story) });

export const ralph: Format = {
  name: 'ralph',
  recognises: (source) => isJsonWith(source, 'userStories'),
  read(source) {
    const { description, userStories } = shaped(source, prd, parseJson(source));
    const stories = userStories.map((each, index) => ({ ...each, id: each.id ?? String(index + 1) }));
    return {
      context: paragraphs(...description),
      isSequence: stories.every(({ dependsOn }) => dependsOn.length === 0),
      items: stories
        .toSorted((a, b) => a.priority - b.priority)
        .map(({ id, title, description, acceptanceCriteria, notes, passes, dependsOn }) => ({
          id,
          title: title.join(' '),
          state: passes === true || passes === 'true' ? 'done' : 'open',
          needs: dependsOn,
          prompt: paragraphs(
            ...title,
            ...description,
            headed('Acceptance criteria', bulleted(acceptanceCriteria)),
            headed('Notes', paragraphs(...notes)),
          ),
        })),
    };
  },
};
