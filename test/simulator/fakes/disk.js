import { checkpointFile } from '../../../dist/persistence/checkpoint.js';
import { journalFile } from '../../../dist/persistence/tail.js';

const empty = Buffer.alloc(0);

/** The run's folder. What is appended can be read at once, and survives a power cut only after it is synced. */
export class FakeDisk {
  isFull = false;
  /** By name: the chunks that are safe, and the bytes after them that are not. */
  #files = new Map();
  #hasLostSegment = false;

  constructor(sim) {
    this.sim = sim;
    // Far below the usual ones, so that even a run of one task closes its tail and fills segments.
    this.limits = {
      tailBytes: sim.random.pick([8000, 30_000, 100_000]),
      segmentRecords: sim.random.pick([5, 20, 80]),
      wholeRecords: sim.random.pick([0, 2, 50]),
    };
  }

  read = (name, offset = 0) => {
    const file = this.#files.get(name);
    const bytes = file && Buffer.concat([...file.synced, file.unsynced]);
    return bytes && offset <= bytes.length ? bytes.subarray(offset) : undefined;
  };

  #file(name) {
    if (!this.#files.has(name)) this.#files.set(name, { synced: [], unsynced: empty });
    return this.#files.get(name);
  }

  #sync(name) {
    const file = this.#file(name);
    const bytes = file.unsynced;
    file.synced.push(bytes);
    file.unsynced = empty;
    if (name === journalFile) this.sim.audit.synced(bytes);
  }

  #requireRoom() {
    if (this.isFull) throw Object.assign(new Error('injected: no space left on device'), { code: 'ENOSPC' });
  }

  /** The `Disk` of one process. */
  openBy(life) {
    const { random } = this.sim;
    const pause = () => life.wait(random.chance(0.05) ? random.between(20, 300) : random.between(1, 5));
    return {
      read: this.read,
      append: async (name, bytes) => {
        const file = this.#file(name);
        const written = this.isFull ? bytes.subarray(0, random.between(0, bytes.length)) : bytes;
        file.unsynced = file.unsynced.length > 0 ? Buffer.concat([file.unsynced, written]) : written;
        this.#requireRoom();
        await pause();
        this.#sync(name);
      },
      replace: async (name, bytes) => {
        await pause();
        this.#requireRoom();
        this.#files.set(name, { synced: [bytes], unsynced: empty });
        if (name.startsWith('journal')) this.#closesTail(name);
        await pause();
      },
      truncate: async (name, size) => {
        await pause();
        const file = this.#file(name);
        const safe = file.synced.reduce((sum, chunk) => sum + chunk.length, 0);
        if (size < safe) file.synced = [Buffer.concat(file.synced).subarray(0, size)];
        file.unsynced = file.unsynced.subarray(0, Math.max(0, size - safe));
        this.#sync(name);
      },
      close() {},
    };
  }

  #closesTail(name) {
    const { sim } = this;
    sim.log(`  ${name} is replaced`);
    sim.audit.tailIsClosing();
    if (name !== journalFile) sim.mayAmbush('', 1);
    else sim.note('tail closed');
  }

  cutPower() {
    const { random } = this.sim;
    for (const file of this.#files.values()) {
      const size = file.unsynced.length;
      if (size === 0) continue;
      const fate = random.pick(['lost', 'torn', 'holed', 'kept']);
      const from = random.between(0, Math.max(0, size - 2));
      if (fate === 'lost') file.unsynced = empty;
      if (fate === 'torn') file.unsynced = file.unsynced.subarray(0, from);
      if (fate === 'holed')
        file.unsynced = Buffer.from(file.unsynced).fill(0, from, Math.min(size, from + random.between(2, 4096)));
      this.sim.note(`unsynced write ${fate}`);
    }
  }

  /** Spoils something that was safely stored. It gives the ids of the records hit, or `anyone` if none can tell. */
  damage() {
    const { random } = this.sim;
    const segments = [...this.#files.keys()].filter((name) => name.endsWith('.gz'));
    const what = random.weighted({
      ...{ record: 6, checkpoint: 1, 'record and checkpoint': 2, 'whole journal': 1 },
      ...(segments.length > 0 && { segment: 1, 'segment and checkpoint': 1 }),
    });
    this.sim.note(`damaged ${what}`);
    if (what.startsWith('segment')) this.#spoilSegment(random.pick(segments));
    if (what.endsWith('checkpoint')) {
      if (random.chance(0.5)) this.#files.delete(checkpointFile);
      else this.#spoil(checkpointFile, 1_000_000);
    }
    const hit = what.startsWith('record') ? [this.#spoil(journalFile, random.pick([3, 10, 40]))] : [];
    if (what === 'whole journal') this.#files.delete(journalFile);
    // Only the checkpoint makes up for a segment.
    return what === 'whole journal' || (this.#hasLostSegment && what.endsWith('checkpoint')) ? ['anyone'] : hit;
  }

  #spoilSegment(name) {
    const { random } = this.sim;
    this.#hasLostSegment = true;
    const [bytes] = this.#file(name).synced;
    if (random.chance(0.3)) this.#files.delete(name);
    else bytes[random.between(0, bytes.length - 1)] ^= 1;
  }

  /** Changes a byte in one of the last lines. A record is named by the one after it, so the last has no name. */
  #spoil(name, reach) {
    const { random } = this.sim;
    const file = this.#file(name);
    const lines = Buffer.concat(file.synced).toString('latin1').split('\n');
    const index = lines.length - 1 - random.between(1, Math.min(reach, lines.length - 1));
    const line = lines[index];
    if (!line) return 'anyone';
    const at = random.between(0, line.length - 1);
    lines[index] = `${line.slice(0, at)}~${line.slice(at + 1)}`;
    file.synced = [Buffer.from(lines.join('\n'), 'latin1')];
    const isNamed = index < lines.length - 2 && !`${lines[index - 1]}${line}${lines[index + 1]}`.includes('~');
    return (isNamed && /"id":"([^"]+)"/.exec(line)?.[1]) || 'anyone';
  }
}
