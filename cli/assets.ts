import { readFileSync } from 'node:fs';

/** A file that the build made: the page, its styles, and each machine's laid-out chart. */
export const asset = (name: string) => readFileSync(new URL(`../assets/${name}`, import.meta.url), 'utf8');
