import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { realPath } from '../../actors/files.js';
import { findRepository, type Repository } from '../../actors/git/repository.js';
import { digest } from '../../actors/names.js';
import { withAdded } from '../../plan/added.js';
import type { Plan } from '../../plan/plan.js';
import { type Embedding, functionsOf } from '../embedding.js';
import { archivesOf, locationOfFolder } from '../past/archives.js';
import type { Functions } from '../runtime/functions.js';
import { addedTasksIn } from './added-tasks.js';
import { claimOriginOf } from './claim-origin.js';
import { openPlanFile } from './open-plan.js';
import { type ExtendedTexts, type PlanOptions, parseSource } from './plan-file.js';
import { eitherOf, extendedFrom, inRealFolder, readAgain, versionFrom } from './plan-version.js';
import { type Origin, type RunLocation, sourceFrom, storedOrigin } from './run-location.js';
import { runNamesIn, runsFolderOf } from './runs-folder.js';
import { planAsRead, storedPlan } from './stored-plan.js';

export function stateHome(): string {
  const given = process.env.XDG_STATE_HOME;
  return realPath(given && isAbsolute(given) ? given : join(homedir(), '.local/state'));
}

/** The plan file that is meant: the one named, else `ashore.yaml` here, else the one at the repository's root. */
export function planPath(folder: string, named: string | undefined, root: string | undefined): string {
  if (named !== undefined) return resolve(folder, named);
  const places = [folder, root ?? folder].flatMap((each) =>
    ['yaml', 'yml', 'json'].map((ending) => resolve(each, `ashore.${ending}`)),
  );
  return places.find((path) => existsSync(path)) ?? resolve(folder, 'ashore.yaml');
}

export interface LocateOptions extends Omit<PlanOptions, 'actors'>, Embedding {
  /** With no plan file, take the settings that `init` would write. */
  detect?: boolean;
  /** The stored run is about to be archived, so the tasks that were added to it are left out. */
  isFresh?: boolean;
  /** Those of a `Run`, which outlast each search and grow with its added tasks. */
  functions?: Functions;
}

/** A plan as its user gave it, before any task is added. */
interface Written extends Pick<Origin, 'source' | 'detected'> {
  /** A digest of the plan file. */
  own: string | null;
  /** Whether the digests of its files decide the plan. */
  isSelfContained: boolean;
  parse(texts: ExtendedTexts): Promise<Plan>;
}

/** One search for a run, from one folder of a repository. */
class Search {
  readonly #runs: string;
  /** The extended files that parsing has looked for. */
  readonly #texts: ExtendedTexts = new Map();
  #stored: Array<Origin & { name: string }> = [];

  constructor(
    private readonly repository: Repository,
    private readonly cwd: string,
    private readonly given: string | object | undefined,
    private readonly options: LocateOptions,
  ) {
    this.#runs = runsFolderOf(repository);
  }

  #addedTo(name: string) {
    return this.options.isFresh ? [] : addedTasksIn(join(this.#runs, name));
  }

  #locationOf(name: string, origin: Omit<Origin, 'stateHome'>, plan: () => Promise<Plan>): RunLocation {
    const { repository, options } = this;
    const folder = join(this.#runs, name);
    const stored = storedOrigin(folder);
    return {
      store: options.store,
      runner: options.runner,
      cluster: options.cluster,
      promptFiles: options.promptFiles,
      forge: options.forge,
      functions: options.functions ?? functionsOf(this.given, options.actors),
      repository,
      name,
      folder,
      planFolder: origin.source === null ? realPath(this.cwd) : dirname(resolve(repository.root, origin.source)),
      locks: join(this.#runs, '.locks', name),
      plan,
      isUnchanged: false,
      origin: { ...origin, stateHome: stored?.stateHome ?? stateHome(), isFresh: stored?.isFresh },
    };
  }

  #readingOf({ source, isSelfContained }: Written, text: string | null): string | undefined {
    return isSelfContained ? digest([{ source, text }, this.options.agent]) : undefined;
  }

  /** The run that last worked from this very version. Finding it takes no parsing. */
  #unchanged(written: Written): RunLocation | undefined {
    const { source, own, detected } = written;
    for (const { name, text, extended } of this.#stored.filter((run) => run.source === source)) {
      const added = this.#addedTo(name);
      const version = versionFrom(own, readAgain(this.repository.root, extended), added);
      if (version.text !== text) continue;
      const reading = this.#readingOf(written, text);
      const parse = async () => withAdded(await written.parse(new Map()), added);
      let parsed: Promise<Plan> | undefined;
      const plan = async () => {
        if (!reading) return parse();
        parsed ??= Promise.resolve(planAsRead(join(this.#runs, name), reading) ?? parse());
        return parsed;
      };
      const location = this.#locationOf(name, { source, detected, ...version }, plan);
      return { ...location, isUnchanged: reading !== undefined, reading };
    }
    return undefined;
  }

  async #parsed(written: Written): Promise<RunLocation> {
    const { source, own, detected } = written;
    const bare = await written.parse(this.#texts);
    const added = this.#addedTo(bare.name);
    const plan = withAdded(bare, added);
    const version = versionFrom(own, extendedFrom(this.repository.root, this.#texts), added);
    const found = this.#locationOf(plan.name, { source, detected, ...version }, async () => plan);
    const location = { ...found, reading: this.#readingOf(written, version.text) };
    if (!existsSync(location.folder) || (own === null && this.#texts.size === 0)) return location;

    const planWith = async (path: string, text: string) => {
      const isOwn = source !== null && path === resolve(this.repository.root, source);
      const texts = [...this.#texts].map(([each, was]) => [each, inRealFolder(each) === path ? text : was] as const);
      const other = isOwn ? parseSource({ path, shownAs: path, text }, this.options) : written.parse(new Map(texts));
      return withAdded(await other, added);
    };
    return (await import('./held-plan.js')).unlessHeld(location, planWith);
  }

  ofObject(data: object): Promise<RunLocation> {
    const parse = (texts: ExtendedTexts) => parseSource({ folder: this.cwd, data }, this.options, texts);
    return this.#parsed({ source: null, own: null, isSelfContained: false, parse });
  }

  async #ofDetected(source: string, detected: object): Promise<RunLocation> {
    const parse = () => parseSource({ folder: this.repository.root, data: detected }, this.options);
    const written = { source, detected, own: digest(detected), isSelfContained: true, parse };
    return this.#unchanged(written) ?? this.#parsed(written);
  }

  /** The run that is meant although there is no plan file, if there is such a run. */
  async #withoutFile(source: string, isKnown: boolean): Promise<RunLocation | undefined> {
    const isNamed = this.given !== undefined;
    const begun = this.#stored.find((run) => run.detected && (isNamed || isKnown ? run.source === source : true));
    if (begun?.source && begun.detected && !this.options.isFresh) return this.#ofDetected(begun.source, begun.detected);
    if (isNamed || isKnown) return undefined;

    // The one run that a program made from an object is the one that is meant.
    const [made, ...others] = this.#stored.filter((run) => !run.source);
    const kept = made && others.length === 0 && storedPlan(join(this.#runs, made.name));
    if (kept) {
      const plan = withAdded(kept, this.#addedTo(kept.name));
      const origin = { source: null, text: null, extended: made.extended };
      return { ...this.#locationOf(kept.name, origin, async () => plan), lacksObject: true };
    }
    if (!this.options.detect) return this.#lastWithoutFile();
    const { detectSettings } = await import('../setup/detect.js');
    return this.#ofDetected('ashore.yaml', await detectSettings(this.repository));
  }

  /** After `do` and `finish`, the archived run is all that there is to read. */
  #lastWithoutFile(): RunLocation | undefined {
    const last = archivesOf({ repository: this.repository }).at(-1);
    return last && storedOrigin(last.folder)?.detected ? locationOfFolder(this.repository, last.folder) : undefined;
  }

  async ofFile(named: string | undefined): Promise<RunLocation> {
    const { root } = this.repository;
    const asked = planPath(this.cwd, named, root);
    const path = inRealFolder(asked);
    this.#stored = runNamesIn(this.repository).flatMap((name) => {
      const origin = storedOrigin(join(this.#runs, name));
      return origin ? { name, ...origin } : [];
    });
    try {
      const { text, parse, ...file } = await openPlanFile(path, named ?? relative(this.cwd, asked), root, this.options);
      // A prompt in a file of its own can change while the plan's text does not.
      const isSelfContained = !text.includes('promptFile');
      const written = { source: sourceFrom(root, file.path), own: digest(text), isSelfContained, parse };
      return { ...(this.#unchanged(written) ?? (await this.#parsed(written))), isEditable: !file.isList };
    } catch (error) {
      // A plan that is broken, or gone, must not keep anyone from watching or stopping its run.
      const source = sourceFrom(root, path);
      const [known, ...more] = this.#stored.filter((run) => `${run.source}/`.startsWith(`${source}/`));
      const meant = existsSync(path) ? undefined : await this.#withoutFile(source, known !== undefined);
      if (meant) return meant;
      if (!known || more.length > 0) throw error;
      const extended = eitherOf(known.extended, extendedFrom(root, this.#texts));
      return this.#locationOf(known.name, { source: known.source, text: null, extended }, () => Promise.reject(error));
    }
  }
}

/** Finds the run that a plan names, or where it would be. It creates nothing. */
export async function locateRun(
  repo: string,
  given: string | object | undefined,
  options: LocateOptions = {},
): Promise<RunLocation> {
  const cwd = resolve(repo);
  const repository = await findRepository(cwd);
  const home = claimOriginOf(repository.root);
  if (home) return locateRun(home.repo, given ?? home.plan, options);
  const search = new Search(repository, cwd, given, { ...options, promptFiles: new Set() });
  return typeof given === 'object' ? search.ofObject(given) : search.ofFile(given);
}
