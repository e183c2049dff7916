import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { namesIn, realPath } from '../../actors/files.js';
import { findRepository } from '../../actors/git/repository.js';
import { digest } from '../../actors/names.js';
import type { Plan } from '../../plan/plan.js';
import { type Embedding, functionsOf } from '../embedding.js';
import { claimOriginOf } from './claim-origin.js';
import { openPlanFile } from './open-plan.js';
import { type PlanOptions, parseSource } from './plan-file.js';
import { type Origin, planAsRead, type RunLocation, sourceFrom, storedOrigin, storedPlan } from './run-location.js';

export function stateHome(): string {
  const given = process.env.XDG_STATE_HOME;
  return realPath(given && isAbsolute(given) ? given : join(homedir(), '.local/state'));
}

const fixedAtStart = (stored: Origin | undefined) => ({
  stateHome: stored?.stateHome ?? stateHome(),
  isFresh: stored?.isFresh,
});

/** The plan file that is meant: the one named, else `ashore.yaml` here, else the one at the repository's root. */
export function planPath(folder: string, named: string | undefined, root: string | undefined): string {
  if (named !== undefined) return resolve(folder, named);
  const places = [folder, root ?? folder].flatMap((each) =>
    ['yaml', 'yml', 'json'].map((ending) => resolve(each, `ashore.${ending}`)),
  );
  return places.find((path) => existsSync(path)) ?? resolve(folder, 'ashore.yaml');
}

/** Finds the run that a plan names, or where it would be. It creates nothing. */
export async function locateRun(
  repo: string,
  given: string | object | undefined,
  options: PlanOptions & Embedding = {},
): Promise<RunLocation> {
  const cwd = resolve(repo);
  const repository = await findRepository(cwd);
  const home = claimOriginOf(repository.root);
  if (home) return locateRun(home.repo, given ?? home.plan, options);
  const runs = join(repository.commonDir, 'ashore');
  const locationOf = (
    name: string,
    origin: Omit<Origin, 'stateHome'>,
    plan: () => Promise<Plan>,
    isUnchanged = false,
  ): RunLocation => ({
    store: options.store,
    runner: options.runner,
    cluster: options.cluster,
    functions: functionsOf(given, options.actors),
    repository,
    name,
    folder: join(runs, name),
    planFolder: origin.source === null ? realPath(cwd) : dirname(resolve(repository.root, origin.source)),
    locks: join(runs, '.locks', name),
    plan,
    isUnchanged,
    origin: { ...origin, ...fixedAtStart(storedOrigin(join(runs, name))) },
  });

  if (typeof given === 'object') {
    const plan = await parseSource({ folder: cwd, data: given }, options);
    return locationOf(plan.name, { source: null, text: null }, async () => plan);
  }

  const asked = planPath(cwd, given, repository.root);
  const path = join(realPath(dirname(asked)), basename(asked));
  const stored = namesIn(runs).flatMap((name) => {
    const origin = name.startsWith('.') ? undefined : storedOrigin(join(runs, name));
    return origin ? { name, ...origin } : [];
  });
  try {
    const file = await openPlanFile(path, given ?? relative(cwd, asked), repository.root, options);
    const origin = { source: sourceFrom(repository.root, file.path), text: digest(file.text) };
    const same = stored.find(({ source, text }) => source === origin.source && text === origin.text);
    // A prompt in a file of its own can change while the plan's text does not.
    const reading = file.text.includes('promptFile') ? undefined : digest([origin, options.agent]);
    if (same) {
      let parsed: Promise<Plan> | undefined;
      const plan = async () => {
        if (!reading) return file.parse();
        parsed ??= Promise.resolve(planAsRead(join(runs, same.name), reading) ?? file.parse());
        return parsed;
      };
      return { ...locationOf(same.name, origin, plan, reading !== undefined), reading };
    }
    const plan = await file.parse();
    const location = { ...locationOf(plan.name, origin, async () => plan), reading };
    return existsSync(location.folder)
      ? await (await import('./held-plan.js')).unlessHeld(location, options)
      : location;
  } catch (error) {
    // A plan that is broken, or gone, must not keep anyone from watching or stopping its run.
    const [known, ...more] = stored.filter(({ source }) =>
      `${source}/`.startsWith(`${sourceFrom(repository.root, path)}/`),
    );
    // With no plan file at all, the one run that a program made from an object is the one that is meant.
    const [made, ...others] = given === undefined && !existsSync(path) ? stored.filter(({ source }) => !source) : [];
    const kept = made && !known && others.length === 0 && storedPlan(join(runs, made.name));
    if (kept) return locationOf(kept.name, { source: null, text: null }, async () => kept);
    if (!known || more.length > 0) throw error;
    return locationOf(known.name, { source: known.source, text: null }, () => Promise.reject(error));
  }
}
