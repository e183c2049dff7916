import { digest } from '../../names.js';

/** GitHub's times are in whole seconds, so a stamp also takes in counts and words, which tell two changes in one apart. */
export const stampOf = (entry: object) => digest(entry);
