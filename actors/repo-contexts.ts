import { ownerOf } from '../machines/keys.js';
import type { Plan } from '../plan/plan.js';
import { Refusal } from '../plan/refusal.js';
import { describeRepo, repoOf } from '../plan/repositories.js';
import type { RepoContext } from './repo-context.js';

/** One context for each of a run's repositories. They share one job runner. */
export class RepoContexts {
  constructor(
    private readonly whole: { readonly plan: Plan },
    /** The home repository comes first. */
    readonly all: RepoContext[],
  ) {}

  /** The whole plan. Each context has its own part of it. */
  get plan(): Plan {
    return this.whole.plan;
  }

  get home(): RepoContext {
    return this.in(undefined);
  }

  in(repo: string | undefined): RepoContext {
    const ctx = this.all.find(({ plan }) => plan.repo === repo);
    if (!ctx) throw new Error(`the plan no longer has ${describeRepo(repo)}`);
    return ctx;
  }

  /** Where a task or a wave works, given its name or any of its keys. */
  of(key: string): RepoContext {
    return this.in(repoOf(this.plan, ownerOf(key)));
  }

  /** Calls `act` once for each repository that has any of the items, with those items. */
  async share<Item, Result>(
    items: Item[],
    keyOf: (item: Item) => string,
    act: (ctx: RepoContext, own: Item[]) => Promise<Iterable<Result>>,
  ): Promise<Result[]> {
    const results: Result[][] = [];
    for (const ctx of this.all) {
      const own = items.filter((item) => this.of(keyOf(item)) === ctx);
      if (own.length > 0) results.push([...(await at(ctx, () => act(ctx, own)))]);
    }
    return results.flat();
  }

  /** Runs in one repository after another, so that the same fault is always the one reported. */
  async each<Result>(act: (ctx: RepoContext) => Promise<Result>): Promise<Result[]> {
    const results: Result[] = [];
    for (const ctx of this.all) results.push(await at(ctx, act));
    return results;
  }
}

/** Runs `act`, and adds the repository's name to a refusal. Branches in two repositories may have the same name. */
export function at<Result>(ctx: RepoContext, act: (ctx: RepoContext) => Promise<Result>): Promise<Result> {
  const { repo } = ctx.plan;
  if (repo === undefined) return act(ctx);
  return act(ctx).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    const remedy = error.remedy.replace(/"(base|branch)" in the plan/, `"$1" under "repos.${repo}" in the plan`);
    throw new Refusal(error.kind, `In ${describeRepo(repo)}: ${error.message}`, remedy);
  });
}
