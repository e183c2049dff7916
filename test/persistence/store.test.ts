import { appendFileSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { folderDisk } from '../../persistence/disk.js';
import { ensureFolder } from '../../persistence/folder.js';
import { NewerFormatError } from '../../persistence/format.js';
import { readHistory } from '../../persistence/history.js';
import { load } from '../../persistence/load.js';
import { firstFormat, memoryDisk, open, storeWith, valuesOf, write } from './memory.js';

const root = mkdtempSync(join(tmpdir(), 'ashore-store-'));
afterAll(() => rmSync(root, { recursive: true }));

test('what is put in one turn is one batch, and is not shown before it is durable', async () => {
  const { store } = await storeWith([]);
  const batches = [];
  store.subscribe((batch) => batches.push(batch.map(({ id, seq }) => id + seq)));
  store.put('a', 1);
  await null;
  store.put('b', 2);
  store.put('a', 3);
  expect([store.isDirty(), valuesOf(store)]).toEqual([true, {}]);
  await store.flushed();
  expect([store.isDirty(), valuesOf(store)]).toEqual([false, { a: 3, b: 2 }]);
  await write(store, { b: 4 });
  expect(batches).toEqual([['a1', 'b2', 'a3'], ['b4']]);
});

test('what is put during a write waits for it, and shares the next one', async () => {
  const { disk, store } = await storeWith([]);
  const { append } = disk;
  let writes = 0;
  disk.append = async (name, bytes) => {
    if (++writes === 1) store.put('b', 2);
    await new Promise(setImmediate);
    if (writes === 1) store.put('c', 3);
    await append(name, bytes);
  };
  await write(store, { a: 1 });
  await store.flushed();
  const { records } = readHistory(disk, firstFormat);
  expect(records.map(({ id, batch }) => `${id} ${batch}`)).toEqual(['a 1,1', 'b 2,3', 'c 2,3']);
});

test('after a failed write nothing more is written, and the next owner goes on from the last whole batch', async () => {
  const { disk, store } = await storeWith([{ a: 1 }]);
  const { append } = disk;
  disk.append = async (name, bytes) => {
    disk.append = append;
    await append(name, bytes.subarray(0, 30));
    throw new Error('no space left');
  };
  await expect(write(store, { a: 2 })).rejects.toThrow('no space left');
  await expect(write(store, { b: 1 })).rejects.toThrow('no space left');
  await expect(store.close()).rejects.toThrow('no space left');
  const next = await open(disk);
  expect([valuesOf(next), next.losses]).toEqual([{ a: 1 }, []]);
});

test('the checkpoint is plain JSON, and spares a reader the journal before it', async () => {
  const { disk, store, ends } = await storeWith([{ a: 'x'.repeat(200_000) }, { b: 'é\n"' }, { a: 3 }]);
  await store.close();
  const { records } = JSON.parse(disk.files['snapshots.json'].toString());
  expect(records.slice(0, 2).map(({ data }) => data)).toEqual([3, 'é\n"']);

  const offsets = [];
  const read = (name, offset) => {
    if (name === 'journal.jsonl') offsets.push(offset);
    return disk.read(name, offset);
  };
  expect(valuesOf(load({ read }, firstFormat))).toEqual({ a: 3, b: 'é\n"' });
  expect(Math.min(...offsets)).toBeGreaterThan(ends[2] / 2);
});

test('a store that is never closed still checkpoints as its journal grows', async () => {
  const batches = Array.from({ length: 40 }, (_, index) => ({ a: `${index}`.padEnd(10_000) }));
  const { disk } = await storeWith(batches);
  const [{ seq }] = JSON.parse(disk.files['snapshots.json'].toString()).records;
  expect(seq).toBeGreaterThan(20);
  expect(seq).toBeLessThan(40);
});

test('history can be followed from where the last read ended', async () => {
  const { disk, store } = await storeWith([{ a: 1 }, { a: 2 }]);
  const first = readHistory(disk, firstFormat);
  await write(store, { a: 3 });
  const second = readHistory(disk, firstFormat, first.position);
  expect([first, second].map(({ records }) => records.map(({ data }) => data))).toEqual([[1, 2], [3]]);
});

const secondFormat = { migrations: [(data, id) => `${id} was ${data}`] };
const thirdFormat = { migrations: [...secondFormat.migrations, (data) => [data]] };

test('each record goes once through the migrations since its own version', async () => {
  const { disk } = await storeWith([{ a: 1 }, { b: 2 }]);
  const second = await open(disk, secondFormat);
  await write(second, { c: 'new' });
  const expected = { a: ['a was 1'], b: ['b was 2'], c: ['new'] };

  const third = await open(disk, thirdFormat);
  expect(valuesOf(third)).toEqual(expected);
  await third.close();
  expect(valuesOf(await open(disk, thirdFormat))).toEqual(expected);
  expect(readHistory(disk, thirdFormat).records.map(({ data }) => data)).toEqual(Object.values(expected));
});

test.each(['snapshots.json', 'journal.jsonl'])('a newer format in %s is refused untouched', async (name) => {
  const { disk } = await storeWith([{ a: 1 }], secondFormat);
  const content = { [name]: Buffer.concat([disk.files[name], Buffer.from('{"torn')]) };
  const copy = memoryDisk(content);
  await expect(open(copy)).rejects.toThrow(new NewerFormatError(2, 1));
  expect(copy.files).toEqual(content);
});

test('a checkpoint in a newer encoding is refused, not taken for damage', async () => {
  const disk = memoryDisk({ 'snapshots.json': Buffer.from('{"version":7,"pages":[]}\n') });
  await expect(open(disk)).rejects.toThrow(new NewerFormatError(7, 1));
});

test('a real folder appears whole or not at all, and keeps its records and a torn tail', async () => {
  const folder = join(root, 'run');
  await expect(ensureFolder(folder, firstFormat, () => Promise.reject(new Error('cut short')))).rejects.toThrow();
  expect(existsSync(folder)).toBe(false);
  await ensureFolder(folder, firstFormat);
  expect(readdirSync(root)).toEqual(['run']);

  const store = await open(folderDisk(folder));
  expect(store.losses).toEqual([]);
  await write(store, { a: 1 });
  await store.close();
  appendFileSync(join(folder, 'journal.jsonl'), '{"sum":"12');

  await ensureFolder(folder, firstFormat);
  const next = await open(folderDisk(folder));
  await write(next, { b: 2 });
  await next.close();
  expect(readHistory(folderDisk(folder), firstFormat).records.map(({ data }) => data)).toEqual([1, 2]);
  expect(readFileSync(join(folder, 'torn-1-journal.jsonl'), 'utf8')).toBe('{"sum":"12');
});
