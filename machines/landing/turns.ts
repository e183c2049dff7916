import type { Turn } from './context.js';

/** Stands for every file, in the turn of a change that is too wide to list in a snapshot. */
const everyFile = '';
const mostPaths = 200;

export const pathsOfTurn = (changed: string[]) => (changed.length > mostPaths ? [everyFile] : changed);

export const overlap = (paths: string[], changed: string[]) =>
  paths.includes(everyFile) || changed.some((path) => paths.includes(path));

export interface Contender {
  name: string;
  repo: string | undefined;
  turn: Turn;
  /** The task's executor is to run next. Otherwise its work has passed its gates, and is to join the merge queue. */
  isRepair: boolean;
  isParked: boolean;
}

export interface Obstacle {
  task: string;
  /** A file that both change, unless one of them changes too many to list. */
  file: string | undefined;
  isParked: boolean;
}

class Claims {
  readonly #byFile = new Map<string, string>();

  add({ name, turn }: Contender): void {
    for (const path of turn.paths) if (!this.#byFile.has(path)) this.#byFile.set(path, name);
  }

  against({ turn: { paths } }: Contender, isParked: boolean): Obstacle | undefined {
    const mine = paths.includes(everyFile) ? [...this.#byFile.keys()] : [...paths, everyFile];
    const file = mine.find((path) => this.#byFile.has(path));
    const task = file === undefined ? undefined : this.#byFile.get(file);
    return task === undefined ? undefined : { task, file: file || undefined, isParked };
  }
}

/**
 * For each contender, the task that goes before it. Repairs of one file run one at a time, and nothing that changes the
 * file lands meanwhile, so each repair is paid for once. A parked task holds up repairs, but no work that is ready to
 * land.
 */
export function obstaclesOf(contenders: Contender[]): Map<string, Obstacle> {
  const obstacles = new Map<string, Obstacle>();
  const repos = new Map<string | undefined, { moving: Claims; parked: Claims }>();
  for (const each of contenders.toSorted((a, b) => a.turn.ticket - b.turn.ticket)) {
    const claims = repos.get(each.repo) ?? { moving: new Claims(), parked: new Claims() };
    repos.set(each.repo, claims);
    const obstacle = (each.isRepair && claims.parked.against(each, true)) || claims.moving.against(each, false);
    if (obstacle) obstacles.set(each.name, obstacle);
    claims[each.isParked || obstacle?.isParked ? 'parked' : 'moving'].add(each);
  }
  return obstacles;
}
