import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, relative, resolve } from 'node:path';
import { findRepository, type Repository } from '../../actors/git/repository.js';
import type { Neighbour } from '../../actors/repo-context.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { branchIn, describeRepo, planIn } from '../../plan/repositories.js';
import type { Place } from './run-location.js';

/** A run as one of its repositories sees it. The place's folders are still those in the home repository. */
export interface Part {
  place: Place & { neighbours?: Neighbour[] };
  plan: Plan;
}

/** The repository that has this name in the plan. */
export async function repositoryOf(place: Place, plan: Plan, repo: string | undefined): Promise<Repository> {
  if (repo === undefined) return place.repository;
  const written = plan.repos?.[repo]?.path;
  if (written === undefined) throw new Refusal('plan', `The plan has no repository "${repo}".`, 'Add it to "repos".');
  const path = resolve(place.planFolder, written.replace(/^~(?=\/)/, homedir));
  const refuse = (what: string) =>
    new Refusal(
      'plan',
      `"repos.${repo}" is ${written}, but ${path} ${what}.`,
      `Clone the repository there, or correct the path, which is taken from ${place.planFolder}.`,
    );
  if (!existsSync(path)) throw refuse('does not exist');
  if (!statSync(path).isDirectory()) throw refuse('is not a folder');
  const found = await findRepository(path).catch((error) => {
    throw error instanceof Refusal ? refuse(error.message.slice(path.length + 1, -1)) : error;
  });
  // Otherwise a folder that is not cloned yet would stand for whatever repository is around it.
  if (found.root !== realpathSync.native(path)) throw refuse(`is only a folder in the repository ${found.root}`);
  return found;
}

/** The run's parts, the home repository's first. With one repository it costs nothing. */
export async function partsOf(place: Place, plan: Plan): Promise<Part[]> {
  if (!plan.repos) return [{ place, plan }];
  const found = [{ name: undefined, ...place.repository }, ...(await locate(place, plan))];
  for (const { name, commonDir, root } of found) {
    const first = found.find((each) => each.commonDir === commonDir);
    if (first?.name === name) continue;
    const remedy = first?.name ? `give its tasks "repo: ${first.name}"` : 'leave "repo" out of its tasks';
    const message = `"repos.${name}" (${root}) is ${describeRepo(first?.name)} under a second name.`;
    throw new Refusal('plan', message, `Remove it from "repos", and ${remedy}.`);
  }
  const neighbours = found.map(({ name, commonDir }) => ({
    name,
    git: commonDir,
    branch: branchIn(plan, name),
    base: (name === undefined ? undefined : plan.repos?.[name]?.base) ?? plan.base ?? 'HEAD',
  }));
  return found.map(({ name, root, commonDir }) => ({
    place: { ...place, repository: { root, commonDir }, origin: originFrom(root, place), neighbours },
    plan: planIn(plan, name),
  }));
}

async function locate(place: Place, plan: Plan) {
  const found: Array<Repository & { name: string }> = [];
  for (const name of Object.keys(plan.repos ?? {})) found.push({ name, ...(await repositoryOf(place, plan, name)) });
  return found;
}

/** The plan file is protected in whichever repository has it, and a namesake in another is not. */
function originFrom(root: string, { origin, repository }: Place): Place['origin'] {
  if (origin.source === null) return origin;
  const path = resolve(repository.root, origin.source);
  const inside = relative(root, path);
  return { ...origin, source: inside.startsWith('../') || isAbsolute(inside) ? path : inside };
}
