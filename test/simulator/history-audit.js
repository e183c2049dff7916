import { format } from '../../dist/engine/format.js';
import { eventOf } from '../../dist/engine/read/events.js';
import { storyOf } from '../../dist/engine/read/story.js';
import { checkpointFile } from '../../dist/persistence/checkpoint.js';
import { readHistory, readTopics } from '../../dist/persistence/history.js';
import { load } from '../../dist/persistence/load.js';

const eventsIn = (records) => JSON.stringify(records.flatMap((record) => eventOf(record) ?? []));

/** Keeps every record that was ever synced, and holds what compaction has left of them to the same story. */
export class HistoryAudit {
  #all = [];
  #compared = 0;
  /** What a reader has seen that looks while the tail is being closed. */
  #followed = { count: 0, position: undefined };

  constructor(sim) {
    this.sim = sim;
  }

  synced(record) {
    this.#all.push(record);
  }

  follow() {
    const { sim } = this;
    // It sometimes misses a whole closing, and must then go on from the segments.
    if (sim.random.chance(0.7)) return;
    const { records, position } = readHistory(sim.disk, format, this.#followed.position);
    const expected = this.#all.slice(this.#followed.count);
    sim.require(
      eventsIn(records) === eventsIn(expected),
      'a reader that follows the journal missed or repeated events',
    );
    this.#followed = { count: this.#all.length, position };
  }

  /** `opened` is what the store has just loaded. */
  requireWhole(opened) {
    const { sim } = this;
    // Reading it all is a quarter of a large seed's time, so a long journal is read only once it has grown by a quarter.
    if (this.#all.length < Math.max(this.#compared * 1.25 - 50, this.#compared + 1)) return;
    this.#compared = this.#all.length;
    const { records } = readHistory(sim.disk, format);
    sim.require(eventsIn(records) === eventsIn(this.#all), 'compaction changed the events');
    const { id } = sim.random.pick(sim.plan.tasks);
    const lists = this.#all.flatMap((record) => (record.id.startsWith('list/') ? record.id : []));
    const [told, expected] = [readTopics(sim.disk, format, new Set([id, ...lists])), this.#all].map((history) =>
      JSON.stringify(storyOf(id, {}, history)),
    );
    sim.require(told === expected, `compaction changed the story of ${id}`);

    const rebuilt = load(
      { read: (name, at) => (name === checkpointFile ? undefined : sim.disk.read(name, at)) },
      format,
    );
    sim.require(rebuilt.losses.length === 0, 'the journal alone has losses');
    const latest = new Map(this.#all.map((record) => [record.id, record]));
    for (const key of new Set([...opened.keys(), ...rebuilt.records.keys()])) {
      const [found, written] = [rebuilt.records.get(key), latest.get(key)].map((each) => JSON.stringify(each?.data));
      sim.require(found === written, `the journal alone does not give the latest record of ${key}`);
    }
  }
}
