export { type Disk, folderDisk } from './disk.js';
export { DurableError, type DurableErrorKind } from './error.js';
export { memoryDisk } from './memory.js';
export { type Durable, type DurableOptions, type Migration, openDurable, type StartOptions } from './open.js';
export type { Json } from './plain.js';
export type { StoredChild, StoredSnapshot, StoredTimer } from './tree.js';
