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

const file = '.git/COMMIT_EDITMSG';
const mark = 'ashore-hooks:';
/** The script's exit code if `pre-commit` passed, and `commit-msg` refused a whole group. */
const refusesMessage = 3;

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
  echo; echo ${mark} begins
  hook pre-commit; status=$?
  git diff --cached --name-only --diff-filter=d -z | git update-index --remove -z --stdin
  [ $status = 0 ] && break
  [ $try != 3 ] && [ "$(git write-tree)" != "$before" ] || exit 1
done`;
  const offers = (group: string[], at: number) =>
    `${group.map((message, index) => `offer ${at}.${index} ${shellWord(message)}`).join(' || ')} || refused=${refusesMessage}`;
  return [
    `git update-ref ${ref} ${parent} && git symbolic-ref HEAD ${ref} && git config core.hooksPath ${hooks} || exit 75`,
    ...(copies ? [`mkdir -p ${hooks} && cp -RPf ${shellWord(copies)}/. ${hooks} || exit 75`] : []),
    // Scripts from before husky 9 load this file.
    ...(isBareHusky ? [`mkdir -p ${hooks}/_ && : > ${hooks}/_/husky.sh && echo '*' > ${hooks}/_/.gitignore`] : []),
    'export GIT_INDEX_FILE=.git/index GIT_EDITOR=:',
    `hook() { ${hook}; }`,
    `accepts() { hook commit-msg ${file} && echo && echo "${mark} $1 $(od -An -v -tx1 < ${file} | tr -d ' \\n')"; }`,
    // `prepare-commit-msg` may add what `commit-msg` asks for, such as a sign-off.
    `prepares() { was=$(cat ${file}); hook prepare-commit-msg ${file} message && [ "$was" != "$(cat ${file})" ]; }`,
    `offer() { printf '%s\\n' "$2" > ${file}; accepts "$1" || { prepares && accepts "$1"; }; }`,
    ...(skipsPreCommit ? [] : [preCommit]),
    `echo; echo ${mark} begins; refused=0`,
    ...messages.map(offers),
    'exit $refused',
  ].join('\n');
}

/** Lines that only report progress. */
const progress =
  /^(npm (notice|warn)|\[(STARTED|COMPLETED|SKIPPED)\]|\s*[✔✓↓] )|\.{3}(\(no files to check\))?(Passed|Skipped)$|^\S+ \d+ms( \(unchanged\))?$/;

/** Whether `pre-commit` passed, for each group the message that `commit-msg` left, and what the last hook said. */
export function outcomeIn(output: string, exit: number | null) {
  const offers = [...output.matchAll(new RegExp(`^${mark} (\\d+)\\.(\\d+) (\\w*)$`, 'gm'))];
  const accepted = new Map(
    offers.map(([, group, index, hex = '']) => [
      Number(group),
      { index: Number(index), message: Buffer.from(hex, 'hex').toString() },
    ]),
  );
  const lines = output.slice(Math.max(0, output.lastIndexOf(`${mark} begins`))).split('\n');
  const said = lines
    .filter((line) => !line.startsWith(mark) && !progress.test(line))
    .join('\n')
    .trim();
  return { passedPreCommit: exit === 0 || exit === refusesMessage, accepted, said };
}
