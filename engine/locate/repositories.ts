import { existsSync, realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { findRepository, type Repository } from '../../actors/git/repository.js';
import type { RepoLink } from '../../actors/repo-context.js';
import { expandHome } from '../../plan/home.js';
import type { Plan } from '../../plan/plan.js';
import { Refusal } from '../../plan/refusal.js';
import { branchIn, describeRepo, planIn, reposOf } from '../../plan/repositories.js';
import { type Origin, type RunLocation, sourceFrom } from './run-location.js';

/** A run as one of its repositories sees it. The location's folders are still those in the home repository. */
export interface RepoPart {
  location: RunLocation & { allRepos?: RepoLink[] };
  plan: Plan;
}

/** The repository that has this name in the plan. */
export async function repositoryOf(location: RunLocation, plan: Plan, repo: string | undefined): Promise<Repository> {
  if (repo === undefined) return location.repository;
  const written = plan.repos?.[repo]?.path;
  if (written === undefined) throw new Refusal('plan', `The plan has no repository "${repo}".`, 'Add it to "repos".');
  const path = resolve(location.planFolder, expandHome(written));
  const refuse = (what: string) =>
    new Refusal(
      'plan',
      `"repos.${repo}" is ${written}, but ${path} ${what}.`,
      `Clone the repository there, or correct the path, which is taken from ${location.planFolder}.`,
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

/** One part for each repository, the home one first. With only one repository this runs no git command. */
export async function partsOf(location: RunLocation, plan: Plan): Promise<RepoPart[]> {
  if (!plan.repos) return [{ location, plan }];
  const found: Array<Repository & { name: string | undefined }> = [];
  for (const name of reposOf(plan)) found.push({ name, ...(await repositoryOf(location, plan, name)) });
  for (const { name, commonDir, root } of found) {
    const first = found.find((each) => each.commonDir === commonDir);
    if (first?.name === name) continue;
    const remedy = first?.name ? `give its tasks "repo: ${first.name}"` : 'leave "repo" out of its tasks';
    const message = `"repos.${name}" (${root}) is ${describeRepo(first?.name)} under a second name.`;
    throw new Refusal('plan', message, `Remove it from "repos", and ${remedy}.`);
  }
  const allRepos = found.map(({ name, root, commonDir }) => ({
    root,
    name,
    git: commonDir,
    branch: branchIn(plan, name),
    base: (name === undefined ? undefined : plan.repos?.[name]?.base) ?? plan.base ?? 'HEAD',
  }));
  return found.map(({ name, root, commonDir }) => ({
    location: { ...location, repository: { root, commonDir }, origin: originFrom(root, location), allRepos },
    plan: planIn(plan, name),
  }));
}

/** The plan file is protected in the repository that has it. A file of the same name in another is not. */
function originFrom(root: string, { origin, repository }: RunLocation): Origin {
  const from = (source: string) => sourceFrom(root, resolve(repository.root, source));
  const extended = origin.extended?.map((file) => ({ ...file, source: from(file.source) }));
  return { ...origin, source: origin.source && from(origin.source), extended };
}
