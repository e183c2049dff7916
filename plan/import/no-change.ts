// Detects tasks that ask for no change. A false positive lets an agent that did nothing land, while a false negative
// only blocks a task, so only a few plain phrasings match.

const checks = 'tests?|suites?|checks?|lint|linters?|linting|typecheck|typechecks|build|builds|specs';
const checkVerbs = 'run|re-?run|verify|confirm|ensure|make sure|check';
const filler = [
  'the|that|they|it|all|every|everything|and|then|to|with|there are no|are|is|no|without|still|again|once|more',
  'full|whole|entire|complete|existing|final|unit|integration|e2e|end-to-end|regression|type',
  'pass|passes|passing|green|clean|cleanly|succeeds?|errors|failures|warnings|regressions',
].join('|');

const startsWithCheckVerb = new RegExp(`^(${checkVerbs})\\b`);
const namesCheck = new RegExp(`\\b(${checks})\\b`);
const plainWords = new RegExp(`\\b(${checkVerbs}|${checks}|${filler})\\b`, 'g');

const checkCommand =
  /`?\b(?:(?:npm|pnpm|yarn|bun|make|cargo|go)(?: run)? (?:test|lint|typecheck|check|build|vet|clippy)(?: \.\/\.\.\.)?|pytest|tsc --noemit)\b`?/g;

/** In lower case, without tags such as `[P]` or `[US1]`, emphasis, and the question that Kiro adds to a checkpoint. */
const bare = (text: string) =>
  text
    .toLowerCase()
    .replace(/\[(p|us\d+)\]|\(p\)|\*/g, '')
    .replace(/ask the user if (any )?questions arise/, '')
    .replace(/^[^\p{L}`]+/u, '')
    .trim();

/** Every word is about running the project's checks, or about their passing. */
function onlyRunsChecks(text: string): boolean {
  const words = text.replace(checkCommand, 'checks');
  return startsWithCheckVerb.test(words) && namesCheck.test(words) && !/[\p{L}\d]/u.test(words.replace(plainWords, ''));
}

const change =
  /\b(add|build (a|an|the)|change|create|delete|document|enable|fix|get|implement|make|migrate|refactor|remove|rename|replace|restore|save|support|update|write)\b/;
const observes = (text: string) => /^(verify|confirm|ensure|validate) /.test(text) && !change.test(text);
const milestone =
  /(\b(completed?|done|ready|works?|working|pass(es)?|passing)|^(final )?(verification|validation))\W{0,3}$/;

/** Whether a title plainly asks for no change: a checkpoint, or a run of the checks. */
export function asksNoChange(title: string): boolean {
  const text = bare(title);
  const about = /^(?:final )?checkpoint(?: \d+)?(?:\.?$|\s*[:–—]|\s+-)(.*)/.exec(text)?.[1]?.trim();
  if (about === undefined) return onlyRunsChecks(text);
  return about === '' || onlyRunsChecks(about) || observes(about) || (milestone.test(about) && !change.test(about));
}

/** Whether a line below such a title also asks for no change. */
export function addsNoWork(line: string): boolean {
  const text = bare(line);
  return text === '' || /^(requirements|depends( on)?):/.test(text) || onlyRunsChecks(text) || observes(text);
}
