import type { Assessment, ReviewContext, ReviewPolicy } from './context.js';

/** What each standard lens looks for. For a custom lens, its name is its description. */
export const standardLenses: Record<string, string> = {
  correctness: 'whether it does what was asked: logic, edge cases, error handling, concurrency',
  security: 'untrusted input, injection, secrets, permissions and unsafe defaults',
  tests: 'whether the tests would fail if the change were wrong, and what they leave out',
  design: 'whether it fits the code around it: structure, names, duplication, needless complexity',
};

const smallLines = 20;
const large = { lines: 400, files: 20 };

export function chooseLenses(
  { lenses }: ReviewPolicy,
  { files, lines, sensitive }: Assessment,
): ReviewContext['lenses'] {
  if (lenses.join() !== 'auto')
    return { chosen: [...new Set(lenses)], why: lenses.length > 0 ? 'the plan names them' : '' };
  const all = Object.keys(standardLenses);
  const size = `${lines} changed ${lines === 1 ? 'line' : 'lines'} of code in ${files} ${files === 1 ? 'file' : 'files'}`;
  if (sensitive.length > 0) return { chosen: all, why: `it touches ${sensitive.join(', ')}` };
  if (lines > large.lines || files > large.files) return { chosen: all, why: `it is large: ${size}` };
  return lines <= smallLines
    ? { chosen: [], why: `it is small: ${size}` }
    : { chosen: ['correctness'], why: `it is of middling size: ${size}` };
}

export interface Seat {
  seat: string;
  agent: string;
  lens: string | null;
}

/** One seat, a separate agent session, per reviewer and lens. With no lenses, each reviewer looks at everything. */
export function panelOf({ policy, lenses }: Pick<ReviewContext, 'policy' | 'lenses'>): Seat[] {
  return policy.by.flatMap((agent, index) => {
    const earlier = policy.by.slice(0, index).filter((each) => each === agent).length;
    const name = earlier > 0 ? `${agent} ${earlier + 1}` : agent;
    if (lenses.chosen.length === 0) return { seat: name, agent, lens: null };
    return lenses.chosen.map((lens): Seat => ({ seat: `${name} (${lens.slice(0, 40)})`, agent, lens }));
  });
}
