import { createHash } from 'node:crypto';

/** GitHub's times are in whole seconds, so a stamp also takes in counts and words, which tell two changes in one apart. */
export const stampOf = (entry: object) => createHash('sha256').update(JSON.stringify(entry)).digest('hex').slice(0, 16);
