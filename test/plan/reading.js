import { parsePlanText } from '../../dist/plan/parse/document.js';
import { parsePlan } from '../../dist/plan/parse/index.js';
import { Refusal } from '../../dist/plan/refusal.js';

/** A plan from its text. `files` are what `promptFile` can name. */
export const read = (text, files = {}) =>
  parsePlan(parsePlanText(text, 'plan.yaml'), {
    defaultName: 'work',
    readPrompt(path) {
      if (!Object.hasOwn(files, path)) throw new Error(`${path} does not exist`);
      return files[path];
    },
  });

/** The lines of the refusal, or none if the plan is good. Any other error is thrown. */
export function errorsIn(text, files) {
  try {
    read(text, files);
    return [];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return error.problems.map(({ file, line, message }) => `${file}:${line}: ${message}`);
  }
}
