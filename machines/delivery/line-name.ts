/** `main` for `refs/heads/main`, and `origin/main` for `refs/remotes/origin/main`. */
export const nameOfLine = (ref: string) => ref.replace(/^refs\/(heads|remotes)\//, '');
