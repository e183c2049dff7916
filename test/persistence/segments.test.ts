import { gunzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { readHistory, readTopics } from '../../persistence/history.js';
import { createJournal } from '../../persistence/journal.js';
import { load } from '../../persistence/load.js';
import { segmentFile } from '../../persistence/segment.js';
import { firstFormat, memoryDisk, open, valuesOf, write } from './memory.js';

const [journal, checkpoint] = ['journal.jsonl', 'snapshots.json'];
const small = { tailBytes: 600, segmentRecords: 9, wholeRecords: 2 };
const format = { migrations: [], history: { summarise: ({ data }) => ({ n: data.n }), topicOf: (id) => id } };

/** The key `early` is written first and never again. */
const batches = Array.from({ length: 24 }, (_, n) => ({ [n ? 'abc'[n % 3] : 'early']: { n, input: 'x' }, z: { n } }));
const after = (count) => Object.assign({}, ...batches.slice(0, count));
const numbersIn = (records) => records.map(({ data }) => data.n);
const told = (count) => batches.slice(0, count).flatMap(({ z }) => [z.n, z.n]);
const without = (files, name) => Object.fromEntries(Object.entries(files).filter(([each]) => each !== name));

/** The files after every change to them, each with the number of batches that they hold. */
async function everyMoment(limits = small, given = format) {
  const disk = memoryDisk();
  await createJournal(disk, given);
  const moments = [];
  let count = 0;
  for (const verb of ['append', 'replace']) {
    const change = disk[verb];
    disk[verb] = async (name, bytes) => {
      await change(name, bytes);
      count += Number(verb === 'append');
      moments.push({ files: { ...disk.files }, count });
    };
  }
  const store = await open(disk, given, limits);
  for (const batch of batches) await write(store, batch);
  await store.close();
  return moments;
}

const lastFiles = async (...settings) => (await everyMoment(...settings)).at(-1).files;

test('opening reads no segment, and a segment keeps only the last record of each key whole', async () => {
  const disk = memoryDisk(await lastFiles());
  const names = new Set();
  const loaded = load({ read: (name, offset) => names.add(name) && disk.read(name, offset) }, format);
  expect([valuesOf(loaded), loaded.losses, loaded.checkpoint]).toEqual([after(24), [], 'sound']);
  expect([...names].sort()).toEqual([journal, 'reach', checkpoint]);
  expect(disk.files[journal].length).toBeLessThan(small.tailBytes);
  expect(String(gunzipSync(disk.files[segmentFile(1)])).match(/"input"/g)).toHaveLength(4);
  expect(numbersIn(readHistory(disk, format).records)).toEqual(told(24));
});

test('a crash at any moment loses nothing, with the checkpoint or without, and the next owner goes on', async () => {
  for (const [index, { files, count }] of (await everyMoment()).entries()) {
    for (const disk of [memoryDisk(files), memoryDisk(without(files, checkpoint))]) {
      const store = await open(disk, format, small);
      expect([index, valuesOf(store), store.losses]).toEqual([index, after(count), []]);
      for (const batch of batches.slice(count)) await write(store, batch);
      expect([index, numbersIn(readHistory(disk, format).records)]).toEqual([index, told(24)]);
      const alone = load(memoryDisk(without(disk.files, checkpoint)), format);
      expect([index, valuesOf(alone), alone.losses]).toEqual([index, after(24), []]);
      expect(Object.keys(disk.files).filter((name) => /^(torn|damaged)/.test(name))).toEqual([]);
    }
  }
});

test('a reader sees a whole state and a whole history, however far the owner gets between two of its reads', async () => {
  const moments = await everyMoment();
  for (const [start, { files, count }] of moments.entries()) {
    const { position } = readHistory(memoryDisk(moments[Math.max(0, start - 9)].files), format);
    for (const [reads, leap] of [1, 2, 3, 4, 5, 6].flatMap((reads) => [1, 2, 3, 7, 20].map((leap) => [reads, leap]))) {
      const later = moments[start + leap]?.files ?? files;
      const racing = (done = 0) => ({ read: (...args) => memoryDisk(done++ < reads ? files : later).read(...args) });
      const where = [start, reads, leap];

      const loaded = load(racing(), format);
      expect([where, valuesOf(loaded), loaded.losses]).toEqual([where, after(loaded.position.seq / 2), []]);
      expect(loaded.position.seq / 2).toBeGreaterThanOrEqual(count);

      const first = readHistory(racing(), format, position);
      const rest = readHistory(memoryDisk(moments.at(-1).files), format, first.position);
      expect([where, numbersIn([...first.records, ...rest.records])]).toEqual([where, told(24).slice(position.seq)]);
      expect(numbersIn(readTopics(racing(), format, new Set('z'))).slice(0, count)).toEqual([...Array(count).keys()]);
    }
  }
});

test('the checkpoint makes up for any flipped byte of a segment, and with both gone a loss says so', async () => {
  const files = await lastFiles();
  const name = segmentFile(1);
  const flips = [...files[name].keys()].map((offset) => files[name].map((byte, at) => byte ^ Number(at === offset)));
  for (const damaged of [...flips.map((bytes) => ({ ...files, [name]: bytes })), without(files, name)]) {
    expect(valuesOf(load(memoryDisk(damaged), format))).toEqual(after(24));
    const alone = load(memoryDisk(without(damaged, checkpoint)), format);
    // No checksum covers the few bytes in which gzip notes a time and a system.
    const isWhole = alone.records.has('early');
    expect([valuesOf(alone), alone.losses.length]).toEqual(isWhole ? [after(24), 0] : [without(after(24), 'early'), 1]);
  }
});

test('a tail that is deleted is a loss, even just after it was closed', async () => {
  for (const { files } of (await everyMoment()).filter(({ files }) => files[segmentFile(1)])) {
    for (const left of [files, without(files, checkpoint)])
      expect(load(memoryDisk(without(left, journal)), format).losses).toHaveLength(1);
  }
});

test('damage that a closing tail holds is kept, and is still known once the checkpoint is gone', async () => {
  const files = await lastFiles({ ...small, tailBytes: 1e6 });
  const damaged = Buffer.from(String(files[journal]).replace('"early"', '"eerly"'));
  const disk = memoryDisk({ ...files, [journal]: damaged });
  await (await open(disk, format, small)).close();
  expect(disk.files['damaged-48-journal.jsonl']).toEqual(damaged);
  expect(load(memoryDisk(without(disk.files, checkpoint)), format).losses).toEqual([{ id: 'early', seq: 1 }]);
});

test('a long tail is cut into many segments, and a topic is read without the others', async () => {
  const disk = memoryDisk(await lastFiles({ ...small, tailBytes: 1e6 }));
  await (await open(disk, format, small)).close();
  expect(Object.keys(disk.files).filter((name) => name.endsWith('.gz'))).toHaveLength(5);
  expect(numbersIn(readHistory(disk, format).records)).toEqual(told(24));
  expect(numbersIn(readTopics(disk, format, new Set(['early', 'b'])))).toEqual([0, 1, 4, 7, 10, 13, 16, 19, 22]);
});

test('a forgotten key does not come back from an earlier segment', async () => {
  const disk = memoryDisk(await lastFiles());
  const store = await open(disk, format, small);
  await write(store, { early: { n: 99, input: 'x' } });
  store.forget('early');
  for (const batch of batches.slice(1)) await write(store, batch);
  expect(valuesOf(load(memoryDisk(without(disk.files, checkpoint)), format))).toEqual(without(after(24), 'early'));
});

test('a format that wants no history keeps one segment, with the last record of each key', async () => {
  const files = await lastFiles(small, firstFormat);
  expect(Object.keys(files).sort()).toEqual([segmentFile(1), journal, checkpoint]);
  expect(
    String(gunzipSync(files[segmentFile(1)]))
      .trim()
      .split('\n'),
  ).toHaveLength(1 + 5);
  expect(valuesOf(load(memoryDisk(without(files, checkpoint)), firstFormat))).toEqual(after(24));
});

test('a record that is put while the store closes its tail for the last time is kept', async () => {
  const disk = memoryDisk();
  await createJournal(disk, format);
  await open(disk, format).then((first) =>
    write(first, after(24)).then(() => write(first, { a: { input: 'x'.repeat(600) } })),
  );
  const store = await open(disk, format, small);
  const { replace } = disk;
  disk.replace = async (name, bytes) => {
    if (name === journal) {
      disk.replace = replace;
      store.put('late', { n: 99 });
      // Were the write not held back, these turns would let it through.
      for (const _ of [1, 2, 3]) await new Promise(setImmediate);
    }
    await replace(name, bytes);
  };
  await store.close();
  expect(disk.replace).toBe(replace);
  expect(valuesOf(load(disk, format)).late).toEqual({ n: 99 });
});
