import { machineOf, ownerOf, pathOf, runName } from '../../../dist/machines/keys.js';

// A crash point is named by where the machines stand, because that is the same in every run. Step numbers are not:
// a job that is killed and started again moves all those after it.

/** The machine that calls for a key, and the step at which it does. A child machine is named after such a key. */
function callerOf(key) {
  const [, name, step] = /^(.*)[./](\d+)/.exec(key.includes('/') ? key : '') ?? [];
  return { name, step: Number(step) };
}

function recordsIn(text) {
  return text.split('\n').flatMap((line) => {
    try {
      return [JSON.parse(line)];
    } catch {
      return [];
    }
  });
}

/** The machines of a run, as its journal has them. */
export class Positions {
  #machines = new Map();
  #durable = new Map();

  /** Takes in lines of the journal, and gives the position that each snapshot among them stands for. */
  read(text) {
    return recordsIn(text).flatMap(({ id, data, cause }) => {
      const machine = machineOf(id);
      if (!machine || !data) return [];
      this.#machines.set(machine.name, { state: `${machine.kind}:${pathOf(data.value)}`, context: data.context });
      const { state, where } = this.#of(machine.name);
      return [{ state, where: `${where} on ${cause?.type}` }];
    });
  }

  /** Gives what to call once all that was read so far is synced. */
  syncing() {
    const written = new Map(this.#machines);
    return () => {
      this.#durable = written;
    };
  }

  isWrittenAhead(key) {
    const { name, step } = callerOf(key);
    return this.#durable.get(name)?.context.step >= step;
  }

  ofRun() {
    return this.#of(runName);
  }

  ofEffect(key) {
    return this.#of(callerOf(key).name);
  }

  /** Such as `cart#1 task:accepting.verifying > check:running[0]`: the round of repairs, and the check's index. */
  #of(name) {
    const { state = 'unrecorded', context = {} } = this.#machines.get(name) ?? {};
    const above =
      // A task's delivery and its issue have no caller.
      callerOf(name ?? '').name === undefined
        ? `${name?.replace(/^@finish-\d+/, '@finish-check').replace(/\/pr\d+$/, '/pr')}#${(context.attempts ?? 0) + (context.freeRuns ?? 0)}`
        : `${this.#of(callerOf(name).name).where} >`;
    // What is done in a further repository is a kind of its own, so that no kill in the home one stands for it.
    const { policy, repo = policy?.repo } = this.#machines.get(ownerOf(name ?? ''))?.context ?? {};
    const place = repo ? `${state}@${repo}` : state;
    return { state: place, where: `${above} ${place}${context.index === undefined ? '' : `[${context.index}]`}` };
  }
}
