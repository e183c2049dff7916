/** A commit's or a tree's hash, as people are shown it. */
export const short = (hash: string) => hash.slice(0, 10);
