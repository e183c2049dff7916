import { expect, test } from '@jest/globals';
import { load } from '../../persistence/load.js';
import { firstFormat, memoryDisk, open, storeWith, valuesOf, write } from './memory.js';

const [journal, checkpoint] = ['journal.jsonl', 'snapshots.json'];
const batches = [{ a: 1 }, { b: 'two words', c: 3 }, { a: 4 }, { b: 5, d: 'é', c: 'x @ y' }];
const after = (count) => Object.assign({}, ...batches.slice(0, count));
const latest = after(batches.length);

const offsetsOf = (bytes, from = 0) => [...bytes.keys()].slice(from);
const loadFrom = (files) => load(memoryDisk(files), firstFormat);

function flipped(bytes, offset, bits = 1) {
  const copy = Buffer.from(bytes);
  copy[offset] ^= bits;
  return copy;
}

/** The files as a kill leaves them, with a checkpoint of the first batch only, or as a clean end does. */
async function filesAfter(ending) {
  const { disk, store, ends } = await storeWith(batches);
  if (ending === 'close') await store.close();
  return { files: disk.files, ends };
}

test('a journal that is cut at any byte keeps exactly its whole batches, and can be written on', async () => {
  const { files, ends } = await filesAfter('kill');
  for (const size of offsetsOf(files[journal], ends[0])) {
    const disk = memoryDisk({ ...files, [journal]: files[journal].subarray(0, size) });
    const whole = after(ends.filter((end) => end <= size).length);
    const store = await open(disk);
    expect([size, valuesOf(store), store.losses]).toEqual([size, whole, []]);
    await write(store, { e: 9 });
    const alone = loadFrom({ [journal]: disk.files[journal] });
    expect([size, valuesOf(alone), alone.losses]).toEqual([size, { ...whole, e: 9 }, []]);
  }
});

test('a last batch with a hole anywhere in it counts as never written', async () => {
  const { files, ends } = await filesAfter('kill');
  for (const from of offsetsOf(files[journal], ends[2]).slice(0, -1)) {
    const holed = Buffer.from(files[journal]).fill(0, from, Math.min(from + 64, ends[3]));
    const loaded = loadFrom({ ...files, [journal]: holed });
    expect([from, valuesOf(loaded), loaded.losses]).toEqual([from, after(3), []]);
  }
});

test.each([1, 32, 64])('with bit %i of any one byte flipped, no value is wrong unless a loss says so', async (bit) => {
  const { files, ends } = await filesAfter('kill');
  const silent = offsetsOf(files[journal], ends[0]).filter((offset) => {
    const { records, losses } = loadFrom({ ...files, [journal]: flipped(files[journal], offset, bit) });
    const isNamed = (id) => losses.some((loss) => (loss.id ?? id) === id && loss.seq > (records.get(id)?.seq ?? 0));
    return Object.keys(latest).some((id) => records.get(id)?.data !== latest[id] && !isNamed(id));
  });
  expect(silent).toEqual([]);
});

test('a damaged record is named by the next, harms no other, and its bytes stay', async () => {
  const { files, ends } = await filesAfter('kill');
  const damaged = flipped(files[journal], ends[1] + 30);
  const disk = memoryDisk({ ...files, [journal]: damaged });
  const store = await open(disk);
  expect([valuesOf(store), store.losses]).toEqual([{ ...latest, a: 1 }, [{ id: 'a', seq: 4 }]]);
  expect(disk.files[journal]).toEqual(damaged);
});

test('a record written after a changed line break is not lost with it', async () => {
  const { files, ends } = await filesAfter('kill');
  const disk = memoryDisk({ ...files, [journal]: flipped(files[journal], ends[3] - 1) });
  await write(await open(disk), { e: 9 });
  const loaded = loadFrom(disk.files);
  expect([valuesOf(loaded), loaded.losses]).toEqual([{ ...latest, c: 3, e: 9 }, [{ seq: 7 }]]);
});

test('a damaged record that a later one replaced is no loss', async () => {
  const { files, ends } = await filesAfter('kill');
  const loaded = loadFrom({ ...files, [journal]: flipped(files[journal], ends[0] + 30) });
  expect([valuesOf(loaded), loaded.losses]).toEqual([latest, []]);
});

test('the checkpoint makes up for any flipped byte of the journal', async () => {
  const { files } = await filesAfter('close');
  for (const offset of offsetsOf(files[journal])) {
    const loaded = loadFrom({ ...files, [journal]: flipped(files[journal], offset) });
    expect([offset, valuesOf(loaded), loaded.losses]).toEqual([offset, latest, []]);
  }
});

test('the journal makes up for any flipped byte of the checkpoint, and for any cut of it', async () => {
  const { files } = await filesAfter('close');
  for (const offset of offsetsOf(files[checkpoint])) {
    for (const damaged of [flipped(files[checkpoint], offset, 2), files[checkpoint].subarray(0, offset)]) {
      const loaded = loadFrom({ ...files, [checkpoint]: damaged });
      expect([offset, valuesOf(loaded), loaded.losses]).toEqual([offset, latest, []]);
    }
  }
});

test('when both are damaged in different records, each repairs the other, and the damaged checkpoint is kept', async () => {
  const { files, ends } = await filesAfter('close');
  const damaged = flipped(files[checkpoint], files[checkpoint].indexOf('"id":"b"'));
  const disk = memoryDisk({ [journal]: flipped(files[journal], ends[1] + 30), [checkpoint]: damaged });
  const store = await open(disk);
  expect([valuesOf(store), store.losses]).toEqual([latest, []]);
  await store.close();
  expect(disk.files['damaged-7-snapshots.json']).toEqual(damaged);
  expect(loadFrom(disk.files).checkpoint).toBe('sound');
});

test('a deleted journal leaves the checkpoint, and a loss that may be of any key', async () => {
  const { files } = await filesAfter('close');
  const disk = memoryDisk({ [checkpoint]: files[checkpoint] });
  const store = await open(disk);
  expect([valuesOf(store), store.losses]).toEqual([latest, [{ seq: 8 }]]);
  await write(store, { a: 10 });
  await store.acceptLosses();
  await store.close();
  const next = await open(disk);
  expect([valuesOf(next), next.losses]).toEqual([{ ...latest, a: 10 }, []]);
});

test.each([
  ['a damaged record', (files) => ({ ...files, [journal]: flipped(files[journal], files[journal].indexOf(':4}')) })],
  ['a deleted journal', (files) => ({ [checkpoint]: files[checkpoint] })],
])('%s is reported to each owner until one has dealt with it', async (_, spoil) => {
  const disk = memoryDisk(spoil((await filesAfter('kill')).files));
  const counts = [];
  for (const accepts of [false, false, true, false]) {
    const store = await open(disk);
    counts.push(store.losses.length);
    await write(store, { e: 9 });
    if (accepts) await store.acceptLosses();
    await store.close();
  }
  expect(counts).toEqual([1, 1, 1, 0]);
});

test('two emptied files are never read as an empty store', () => {
  expect(loadFrom({ [journal]: Buffer.alloc(0), [checkpoint]: Buffer.alloc(0) }).losses).toEqual([{ seq: 1 }]);
});

test('a changed last line is a loss even when a torn write follows it', async () => {
  const { files, ends } = await filesAfter('kill');
  const bytes = Buffer.concat([flipped(files[journal], ends[3] - 10), Buffer.from('{"sum":"12')]);
  expect(loadFrom({ ...files, [journal]: bytes }).losses).toHaveLength(1);
});
