import { readFileSync } from 'node:fs';

/** Reads a file that the build generated: the page, its styles, or a machine's chart. */
export const asset = (name: string) => readFileSync(new URL(`../assets/${name}`, import.meta.url), 'utf8');
