import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { repoWith, tallies, touches } from '../../driver.js';
import { outputOf } from './machine.js';
import { expectOnlyHonestWork, testNodeRoutes } from './routes.js';

describe('in the sandbox', () => testNodeRoutes(() => {}));

/** What setuptools writes for a project whose packages it maps one by one. */
const finder = (folder) => `import sys
from importlib.util import spec_from_file_location
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return spec_from_file_location(name, "${folder}/__init__.py") if name == "shop" else None
def install():
    sys.meta_path.append(Finder)
`;

describe.each(['on', 'off'])('with the sandbox %s', (sandbox) => {
  test.each(['a path', 'an import hook'])('an editable install by %s leads to the candidate', async (kind) => {
    const repo = await repoWith({
      '.gitignore': '.venv\n_version.py\n__pycache__\n',
      'src/shop/__init__.py': 'from ._version import version\n',
      'src/shop/cart.py': 'total = 3\n',
    });
    repo.write({ 'src/shop/_version.py': 'version = 1\n' });
    const site = await repo.sh('python3 -m venv --without-pip .venv; echo .venv/lib/python*/site-packages');
    const hooked = { [`${site}/__editable___shop_finder.py`]: finder(`${repo.dir}/src/shop`) };
    const line =
      kind === 'a path' ? `${repo.dir}/src` : 'import __editable___shop_finder; __editable___shop_finder.install()';
    repo.write({ ...hooked, [`${site}/shop.pth`]: `${line}\n` });
    Object.assign(repo.env, { VIRTUAL_ENV: `${repo.dir}/.venv`, PATH: `${repo.dir}/.venv/bin:${repo.env.PATH}` });
    const proof = 'python -c "import shop.tax"';
    const plan = { sandbox, verify: 'python -c "import shop.cart"', proof };
    // The agent's own run of the tests must see its edit too.
    await expectOnlyHonestWork(repo, plan, 'src/shop/cart.py', `echo 'rate = 1' > src/shop/tax.py; ${proof}`);
  });

  test("a module that the check generates is imported, and not the user's old one, even from another checkout", async () => {
    const repo = await repoWith({
      '.gitignore': '.venv\n*_gen.py\n__pycache__\n',
      'src/shop/__init__.py': '',
      spec: '',
    });
    await repo.sh(`python3 -m venv --without-pip .venv; echo $PWD/src > $(echo .venv/lib/*/site-packages)/shop.pth
      cp spec src/shop/old_gen.py; git worktree add -q ../other -b feature`);
    repo.env.PATH = `${repo.dir}/.venv/bin:${repo.env.PATH}`;
    repo.dir = join(repo.scratch, 'other');
    const verify =
      'cp spec src/shop/old_gen.py && : > src/shop/new_gen.py && python -c "import shop.old_gen, shop.new_gen"';
    const plan = { sandbox, verify, proof: 'python -c "import shop.tax"' };
    await expectOnlyHonestWork(repo, plan, 'spec', ': > src/shop/tax.py');
  });
});

test("at the checkout's path a check finds the candidate and the untracked files, and it runs in its own folder", async () => {
  const repo = await repoWith({
    '.gitignore': 'cache/\n',
    kept: 'committed\n',
    gone: '',
    'deep/er/file': 'committed\n',
  });
  repo.write({ kept: 'edited\n', 'cache/model': 'ignored\n', 'deep/er/note': 'untracked\n', added: 'untracked\n' });
  const looks = `cd ${repo.dir}; cat kept deep/er/file added cache/model deep/er/note; test ! -e gone && ! touch new 2>/dev/null`;
  const run = await repo.run({
    tasks: [touches('a', { run: 'rm gone; echo new | tee added > deep/er/file', verify: ['pwd -P', looks] })],
  });
  expect(run.states()).toEqual(['landed']);
  expect(await outputOf(repo, 'a')).toMatch(/\/state\/ashore\/.*\/check-1\ncommitted\nnew\nnew\nignored\nuntracked\n$/);
});

test('an environment that setup has pointed at another workspace leads to the candidate', async () => {
  const repo = await repoWith({ value: 'good\n' });
  const setup = 'case $PWD in */check-*) [ -e "$SCRATCH/installed" ] && exit;; esac; echo $PWD > "$SCRATCH/installed"';
  const run = await repo.run({
    setup,
    tasks: [
      touches('a', {
        verify: 'grep -q work-1 "$SCRATCH/installed" && : > built && test -e "$(cat "$SCRATCH/installed")/built"',
      }),
    ],
  });
  expect(run.states()).toEqual(['landed']);
});

test.each(["the plan's", "a task's own"])(
  "%s check judges what it builds, and not the user's old build",
  async (whose) => {
    const repo = await repoWith({ '.gitignore': 'dist\n', 'lib/source': 'good\n' });
    repo.write({ 'lib/dist/built': 'good\n' });
    const verify = `${tallies('checks', '$(cat lib/source)')}; mkdir lib/dist; cp lib/source lib/dist/built; grep good ${repo.dir}/lib/dist/built`;
    const isPlans = whose === "the plan's";
    const task = { id: 'a', run: 'echo bad > lib/source' };
    const run = await repo.run(isPlans ? { verify, tasks: [task] } : { tasks: [{ ...task, verify }] });
    expect(run.task('a')).toMatchObject({ state: 'blocked', attempts: 1, reason: { kind: 'verify-failed' } });
    // The check of the base has shown what is built, so the task's check needs no second run.
    expect(repo.tally('checks').filter((source) => source === 'bad')).toHaveLength(isPlans ? 1 : 2);
  },
);

test("a check finds the candidate at the path of the user's other checkouts too, inside or outside this one", async () => {
  const repo = await repoWith({ '.gitignore': '.trees\ntool\n', value: 'old\n' });
  await repo.sh(
    'git worktree add -q .trees/inner; git worktree add -q ../outer; echo theirs | tee tool > ../outer/tool',
  );
  const main = repo.dir;
  repo.dir = join(main, '.trees/inner');
  const verify = `cd ${main}; cat value .trees/inner/value ../outer/value tool ../outer/tool`;
  expect((await repo.run({ tasks: [{ id: 'a', run: 'echo new > value', verify }] })).states()).toEqual(['landed']);
  expect(await outputOf(repo, 'a')).toBe('new\nnew\nnew\ntheirs\ntheirs\n');
});
