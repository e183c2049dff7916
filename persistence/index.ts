export { type Disk, folderDisk } from './disk.js';
export { DurableError, type DurableErrorKind } from './durable/error.js';
export type { LiveValues } from './durable/live.js';
export type { Migration } from './durable/migrations.js';
export {
  type Durable,
  type DurableOptions,
  openDurable,
  type ResumeOptions,
  type StartOptions,
} from './durable/open.js';
export type { Json, StoredChild, StoredSnapshot, StoredTimer, StoredValue } from './durable/stored.js';
export { memoryDisk } from './memory.js';
