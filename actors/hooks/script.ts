import { shellWord } from '../../plan/shell.js';
import type { Hooks } from './find.js';

/** One commit, as the hooks are to see it. The workspace holds its files. */
export interface Rehearsal {
  /** The commit before it. */
  parent: string;
  branch: string;
  /** A folder with the user's untracked hook files. */
  copies?: string;
  /** Each group is tried in order, until the hook accepts one of its messages. */
  messages: string[][];
  skipsPreCommit?: boolean;
}

const mark = 'ashore-hooks:';

/**
 * The shell script that runs the hooks in a workspace's own git. A formatter that exits with 1 after it has rewritten a
 * file gets its changes staged, and another try.
 */
export function scriptFor({ folder, isBareHusky }: Hooks, rehearsal: Rehearsal): string {
  const { parent, branch, copies, messages, skipsPreCommit } = rehearsal;
  const [hooks, ref] = [shellWord(folder), shellWord(`refs/heads/${branch}`)];
  const hook = isBareHusky
    ? `[ ! -f ${hooks}/"$1" ] || { name=$1; shift; PATH="$PWD/node_modules/.bin:$PATH" sh -e ${hooks}/"$name" "$@"; }`
    : 'name=$1; shift; git hook run --ignore-missing "$name" -- "$@"';
  const preCommit = `for try in 1 2 3; do
  before=$(git write-tree) || exit 75
  hook pre-commit; status=$?
  git diff --cached --name-only --diff-filter=d -z | git update-index --remove -z --stdin
  [ $status = 0 ] && break
  [ $try != 3 ] && [ "$(git write-tree)" != "$before" ] || exit 1
done`;
  const offers = (group: string[], at: number) =>
    `${group.map((message, index) => `offer ${at}.${index} ${shellWord(message)}`).join(' || ')} || refused=1`;
  return [
    `git update-ref ${ref} ${parent} && git symbolic-ref HEAD ${ref} && git config core.hooksPath ${hooks} || exit 75`,
    ...(copies ? [`mkdir -p ${hooks} && cp -RPf ${shellWord(copies)}/. ${hooks} || exit 75`] : []),
    // Scripts from before husky 9 load this file.
    ...(isBareHusky ? [`mkdir -p ${hooks}/_ && : > ${hooks}/_/husky.sh && echo '*' > ${hooks}/_/.gitignore`] : []),
    'export GIT_INDEX_FILE=.git/index GIT_EDITOR=:',
    `hook() { ${hook}; }`,
    `offer() { printf '%s\\n' "$2" > .git/COMMIT_EDITMSG; hook commit-msg .git/COMMIT_EDITMSG && echo && echo "${mark} $1 $(od -An -v -tx1 < .git/COMMIT_EDITMSG | tr -d ' \\n')"; }`,
    ...(skipsPreCommit ? [] : [preCommit]),
    `echo; echo ${mark} pre-commit; refused=0`,
    ...messages.map(offers),
    'exit $refused',
  ].join('\n');
}

/** What the script printed: whether `pre-commit` passed, and for each group the message that `commit-msg` left. */
export function outcomeIn(output: string) {
  const offers = [...output.matchAll(new RegExp(`^${mark} (\\d+)\\.(\\d+) (\\w*)$`, 'gm'))];
  const accepted = new Map(
    offers.map(([, group, index, hex = '']) => [
      Number(group),
      { index: Number(index), message: Buffer.from(hex, 'hex').toString() },
    ]),
  );
  const [before = '', after] = output.split(`${mark} pre-commit`);
  const said = (after ?? before).replace(new RegExp(`^${mark}.*`, 'gm'), '').trim();
  return { passedPreCommit: after !== undefined, accepted, said };
}
