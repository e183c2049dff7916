export { type Disk, folderDisk } from './disk.js';
export { DurableError, type DurableErrorKind } from './durable/error.js';
export type { LiveValues } from './durable/live.js';
export { type Durable, type DurableOptions, type Migration, openDurable, type StartOptions } from './durable/open.js';
export type { Json } from './durable/plain-json.js';
export type { StoredChild, StoredSnapshot, StoredTimer } from './durable/tree.js';
export { memoryDisk } from './memory.js';
