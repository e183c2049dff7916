import type { Topic } from '../../actors/setup/observation.js';

/** A stretch of `doctor`'s work. It may end in any number of observations. */
export interface DoctorPart {
  topic: Topic;
  /** Such as "running setup". */
  doing: string;
  ms: number;
}

const usualWork: Record<Topic, string> = {
  plan: 'reading the plan',
  git: 'trying git',
  identity: 'reading your git identity',
  signing: 'trying to sign a commit',
  branch: 'finding the base',
  delivery: 'asking the forge',
  source: 'reading the source',
  hooks: 'trying the commit hooks',
  worktree: 'making room for a worktree',
  files: 'looking for uncommitted files',
  setup: 'making a worktree and running setup',
  check: "running the tasks' own checks",
  disk: 'measuring the worktree',
  sandbox: 'starting a sandbox',
  agent: 'asking the agents for their versions',
  billing: 'reading how agents are billed',
};

/** Times the parts. Each lasts until the next begins, so no time is left out. */
export class PartTimer {
  readonly #starts: Array<Omit<DoctorPart, 'ms'> & { at: number }> = [];

  constructor(private readonly onPart?: (part: Omit<DoctorPart, 'ms'>) => void) {}

  begin(topic: Topic, what = usualWork[topic], repo?: string): void {
    const doing = repo === undefined ? what : `${repo}: ${what}`;
    if (this.#starts.at(-1)?.doing === doing) return;
    this.#starts.push({ topic, doing, at: performance.now() });
    this.onPart?.({ topic, doing });
  }

  parts(): DoctorPart[] {
    return this.#starts.map(({ at, ...part }, index) => ({
      ...part,
      ms: Math.round((this.#starts[index + 1]?.at ?? performance.now()) - at),
    }));
  }
}
