import type { RepoContext } from '../repo-context.js';
import type { Forge } from './forge.js';

/** Only people with write access instruct an agent. If the forge will not say, the answer is no. */
export async function mayInstruct(ctx: RepoContext, forge: Forge, login: string): Promise<boolean> {
  const mayWrite = login !== '' && (await forge.mayWrite(login));
  if (mayWrite === undefined) {
    const message = `${forge.name} will not tell this login who has write access, so some comments and labels are ignored, such as ${login}'s.`;
    ctx.warn('writers', message);
  }
  return mayWrite === true;
}

export async function fromWriters<Said extends { author: string }>(ctx: RepoContext, forge: Forge, all: Said[]) {
  const kept: Said[] = [];
  for (const each of all) if (await mayInstruct(ctx, forge, each.author)) kept.push(each);
  return kept;
}
