/** A change between two trees, each given as texts by path. */
export function changeOf(before, after) {
  const status = (path) => (!(path in before) ? 'added' : path in after ? 'modified' : 'deleted');
  return {
    files: Object.keys({ ...before, ...after }).map((path) => ({ path, status: status(path) })),
    read: async (side, paths) =>
      new Map(Object.entries(side === 'before' ? before : after).filter(([path]) => paths.includes(path))),
  };
}
