import { readFileSync } from 'node:fs';

/** Reads a file that the build generated: the page's script, or a style sheet. */
export const asset = (name: string) => readFileSync(new URL(`../assets/${name}`, import.meta.url), 'utf8');
