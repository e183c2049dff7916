import { folderDisk } from '../../persistence/disk.js';
import { versionOf } from '../../persistence/format.js';
import { applied, Models } from '../../persistence/models.js';
import { decode, encode, type StoredRecord } from '../../persistence/record.js';
import type { Plan } from '../../plan/plan.js';
import { format } from '../format.js';

export const planFile = 'plan.json';

const wholeTasks = 50;

/** A task of a large plan may be stored as the number of its model, and its difference from that. */
type Packed = Omit<Plan, 'tasks'> & { tasks: unknown[]; models?: unknown[] };

/** `reading` is a digest of everything that decided the plan. */
export function encodePlan(plan: Plan, reading: string | undefined): Buffer {
  const models = new Models(wholeTasks);
  const tasks = plan.tasks.map((task) => {
    const { like, data } = models.pack(task);
    return like === undefined ? data : [like, data];
  });
  const data: Packed = { ...plan, tasks, models: models.all };
  return Buffer.from(encode({ id: 'plan', seq: 0, v: versionOf(format), at: 0, cause: reading, data, batch: [0, 0] }));
}

function decodePlan(bytes: Buffer): StoredRecord | undefined {
  const record = decode(bytes);
  if (!record) return undefined;
  const { models = [], ...plan }: Packed = Object(record.data);
  plan.tasks = plan.tasks.map((task) => (Array.isArray(task) ? applied(models[task[0]], task[1]) : task));
  return { ...record, data: plan };
}

let lastRead: { bytes: Buffer; record: StoredRecord | undefined } | undefined;

/** Cached, because one command asks several times, and a large plan takes a while to decode. */
function planRecord(folder: string): StoredRecord | undefined {
  const bytes = folderDisk(folder).read(planFile);
  if (bytes && !lastRead?.bytes.equals(bytes)) lastRead = { bytes, record: decodePlan(bytes) };
  return bytes && lastRead?.record;
}

/** The version of the plan that the run works from. It has a checksum, so it is not validated again. */
export const storedPlan = (folder: string) => planRecord(folder)?.data as Plan | undefined;

export const isSamePlan = (a: Plan | undefined, b: Plan) =>
  a === b || (a?.tasks.length === b.tasks.length && JSON.stringify(a) === JSON.stringify(b));

/** The stored plan, if parsing the file again would have the same result. */
export function planAsRead(folder: string, reading: string): Plan | undefined {
  const record = planRecord(folder);
  return record?.cause === reading && record.v === versionOf(format) ? storedPlan(folder) : undefined;
}
