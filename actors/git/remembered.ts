import type { Git } from './git.js';

const longest = 5000;

/** Wraps a question to git whose answer every job needs. The answer is reused for a few seconds, or until `stampOf` changes. */
export function remembered<Answer>(stampOf: (git: Git) => unknown, ask: (git: Git) => Promise<Answer>) {
  const answers = new WeakMap<Git, { stamp: unknown; at: number; answer: Promise<Answer> }>();
  return (git: Git): Promise<Answer> => {
    const [known, stamp] = [answers.get(git), stampOf(git)];
    if (known && known.stamp === stamp && performance.now() - known.at < longest) return known.answer;
    const answer = ask(git);
    answers.set(git, { stamp, at: performance.now(), answer });
    answer.catch(() => answers.delete(git));
    return answer;
  };
}
