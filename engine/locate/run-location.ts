import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { namesIn, readOwnJson } from '../../actors/files.js';
import { findRepository, type Repository } from '../../actors/git/repository.js';
import { digest } from '../../actors/names.js';
import { folderDisk } from '../../persistence/disk.js';
import { versionOf } from '../../persistence/format.js';
import { decode, type StoredRecord } from '../../persistence/record.js';
import type { Plan } from '../../plan/plan.js';
import { type Embedding, functionsOf } from '../embedding.js';
import { format } from '../format.js';
import { claimOriginOf } from './claim-origin.js';
import { openPlanFile, type PlanOptions, parseSource } from './plan-file.js';

/** What a run remembers of where it came from. */
export interface Origin {
  /** The plan file: from the repository's root if it is inside. It is null for a plan that was an object. */
  source: string | null;
  /** A digest of that file's text, by which a reader knows the run without parsing the plan. */
  text: string | null;
  /** Fixed when the run starts, so that a changed XDG_STATE_HOME does not strand its worktrees. */
  stateHome: string;
  /** The commit that was checked out beside the plan file when the run took its version. */
  head?: string;
}

export const originFile = 'origin.json';
export const planFile = 'plan.json';

/** Where a run is, or would be. */
export interface RunLocation extends Pick<Embedding, 'store' | 'runner'>, Pick<PlanOptions, 'cluster'> {
  functions: ReturnType<typeof functionsOf>;
  repository: Repository;
  name: string;
  folder: string;
  /** Where the paths in `repos` are taken from. */
  planFolder: string;
  /** Outside the run's folder, which can be archived. */
  locks: string;
  /** The origin of the plan that was asked for. The run's own may differ. */
  origin: Origin;
  /** Whether that plan is the one that the run last worked from, as far as its file shows. */
  isUnchanged: boolean;
  /** A digest of all that decides what `plan` gives, if that is known without parsing. */
  reading?: string;
  /** Reads the plan that was asked for. */
  plan(): Promise<Plan>;
  /** Git put this version there, so its `budget` may lower a cap that a person has set, and may not raise it. */
  isFromGit?: boolean;
  /** Set if the file holds a version that the run does not take unasked. `plan` then gives the run's own. */
  held?: { location: RunLocation; warning: string };
}

/** The path with every link resolved, as git reports paths, although its end may not exist yet. */
const realPath = (path: string): string =>
  existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));

export function stateHome(): string {
  const given = process.env.XDG_STATE_HOME;
  return realPath(given && isAbsolute(given) ? given : join(homedir(), '.local/state'));
}

/** Changes when the plan's file is saved. */
export function stampOf({ origin, repository }: RunLocation): string {
  const stats =
    origin.source === null ? undefined : statSync(resolve(repository.root, origin.source), { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`;
}

export const storedOrigin = (folder: string) => readOwnJson<Origin>(join(folder, originFile));

let lastRead: { bytes: Buffer; record: StoredRecord | undefined } | undefined;

/** One command asks for it several times, and a large plan takes a while to decode. */
function planRecord(folder: string): StoredRecord | undefined {
  const bytes = folderDisk(folder).read(planFile);
  if (bytes && !lastRead?.bytes.equals(bytes)) lastRead = { bytes, record: decode(bytes) };
  return bytes && lastRead?.record;
}

/** The version of the plan that the run works from. Its checksum stands in for parsing it again. */
export const storedPlan = (folder: string) => planRecord(folder)?.data as Plan | undefined;

export const isSamePlan = (a: Plan | undefined, b: Plan) => a === b || JSON.stringify(a) === JSON.stringify(b);

/** The stored plan, if reading the file again could give no other. */
function planAsRead(folder: string, reading: string): Plan | undefined {
  const record = planRecord(folder);
  return record?.cause === reading && record.v === versionOf(format) ? storedPlan(folder) : undefined;
}

/** The plan file that is meant: the one named, else `ashore.yaml` here, else the one at the repository's root. */
export function planPath(folder: string, named: string | undefined, root: string | undefined): string {
  if (named !== undefined) return resolve(folder, named);
  const places = [folder, root ?? folder].flatMap((each) =>
    ['yaml', 'yml', 'json'].map((ending) => resolve(each, `ashore.${ending}`)),
  );
  return places.find((path) => existsSync(path)) ?? resolve(folder, 'ashore.yaml');
}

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
    origin: { ...origin, stateHome: storedOrigin(join(runs, name))?.stateHome ?? stateHome() },
  });

  if (typeof given === 'object') {
    const plan = await parseSource({ folder: cwd, data: given }, options);
    return locationOf(plan.name, { source: null, text: null }, async () => plan);
  }

  const asked = planPath(cwd, given, repository.root);
  const path = join(realPath(dirname(asked)), basename(asked));
  const sourceOf = (path: string) => {
    const inside = relative(repository.root, path);
    return inside.startsWith('../') ? path : inside;
  };
  const stored = namesIn(runs).flatMap((name) => {
    const origin = name.startsWith('.') ? undefined : storedOrigin(join(runs, name));
    return origin ? { name, ...origin } : [];
  });
  try {
    const file = await openPlanFile(path, given ?? relative(cwd, asked), repository.root, options);
    const origin = { source: sourceOf(file.path), text: digest(file.text) };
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
    const [known, ...more] = stored.filter(({ source }) => `${source}/`.startsWith(`${sourceOf(path)}/`));
    // With no plan file at all, the one run that a program made from an object is the one that is meant.
    const [made, ...others] = given === undefined && !existsSync(path) ? stored.filter(({ source }) => !source) : [];
    const kept = made && !known && others.length === 0 && storedPlan(join(runs, made.name));
    if (kept) return locationOf(kept.name, { source: null, text: null }, async () => kept);
    if (!known || more.length > 0) throw error;
    return locationOf(known.name, { source: known.source, text: null }, () => Promise.reject(error));
  }
}
