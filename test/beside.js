/** Another repository, at `../<folder>` from this one. It shares this one's scratch folder, and goes with it. */
export async function repoBeside(repo, folder, files = {}) {
  const other = new repo.constructor(folder, repo.scratch);
  await other.git('init', '--quiet', '--initial-branch=main');
  await other.commit(files, 'Start');
  return other;
}
