import { homedir } from 'node:os';

/** Expands a leading `~`, in a path that no shell has seen. */
export const expandHome = (path: string) => path.replace(/^~(?=\/|$)/, homedir);
