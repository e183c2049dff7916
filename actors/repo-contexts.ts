import { ownerOf } from '../machines/keys.js';
import type { Plan } from '../plan/plan.js';
import { Refusal } from '../plan/refusal.js';
import { describeRepo, repoOf } from '../plan/repositories.js';
import type { Site } from './repo-context.js';

/** A run's sites: one for each of its repositories. They share one job runner. */
export class Sites {
  constructor(
    /** The whole plan. Each site has its own part of it. */
    readonly plan: Plan,
    /** The home repository's comes first. */
    readonly all: Site[],
  ) {}

  get home(): Site {
    return this.in(undefined);
  }

  in(repo: string | undefined): Site {
    const site = this.all.find(({ plan }) => plan.repo === repo);
    if (!site) throw new Error(`the plan no longer has ${describeRepo(repo)}`);
    return site;
  }

  /** Where a task or a wave works, given its name or any of its keys. */
  of(key: string): Site {
    return this.in(repoOf(this.plan, ownerOf(key)));
  }

  /** Gives each site those of the items that are its own, if there are any. */
  async share<Item, Result>(
    items: Item[],
    keyOf: (item: Item) => string,
    act: (site: Site, own: Item[]) => Promise<Iterable<Result>>,
  ): Promise<Result[]> {
    const results: Result[][] = [];
    for (const site of this.all) {
      const own = items.filter((item) => this.of(keyOf(item)) === site);
      if (own.length > 0) results.push([...(await at(site, () => act(site, own)))]);
    }
    return results.flat();
  }

  /** One after another, so that the same fault is always the one reported. */
  async each<Result>(act: (site: Site) => Promise<Result>): Promise<Result[]> {
    const results: Result[] = [];
    for (const site of this.all) results.push(await at(site, act));
    return results;
  }
}

/** Acts at a site. A refusal in a further repository says which that is, since its branch may be named as any other's. */
export function at<Result>(site: Site, act: (site: Site) => Promise<Result>): Promise<Result> {
  const { repo } = site.plan;
  if (repo === undefined) return act(site);
  return act(site).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    const remedy = error.remedy.replace(/"(base|branch)" in the plan/, `"$1" under "repos.${repo}" in the plan`);
    throw new Refusal(error.kind, `In ${describeRepo(repo)}: ${error.message}`, remedy);
  });
}
