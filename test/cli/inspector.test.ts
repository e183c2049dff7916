import { generateKeyPairSync } from 'node:crypto';
import { request } from 'node:http';
import { expect, test } from '@jest/globals';
import { Timeline } from '../../cli/inspector/timeline.js';
import { agent, reports, repoWith, tallies, touches, until } from '../driver.js';
import { serve } from '../inspector.js';

const ask = (url, options = {}, body = undefined) =>
  new Promise((resolve, reject) =>
    request(url, options, (response) => resolve(response.resume()))
      .on('error', reject)
      .end(body),
  );

/** Gives a function that calls the repository's inspector as its page does. */
async function apiOf(repo) {
  const { origin, searchParams } = new URL((await serve(repo)).url);
  return async (path, query = {}, body = undefined) => {
    const url = `${origin}/api/${path}?${searchParams}&${new URLSearchParams(query)}`;
    return (await fetch(url, body && { method: 'POST', body: JSON.stringify(body) })).json();
  };
}

test('the inspector answers only its own page, on loopback, with its token', async () => {
  const repo = await repoWith();
  repo.plan({ tasks: [touches('a')] });
  const { url } = await serve(repo);
  const { origin, search } = new URL(url);
  expect(origin).toMatch(/^http:\/\/127\.0\.0\.1:/);
  const page = await ask(url);
  expect([page.statusCode, page.headers['content-security-policy']]).toEqual([
    200,
    expect.stringMatching(/^default-src 'none'; script-src 'self';.*frame-src 'none'/),
  ]);

  const post = (path, headers, query = search) =>
    ask(`${origin}/api/${path}${query}`, { method: 'POST', headers }, '{"type":"cancel","task":"a"}');
  const refused = [
    await ask(origin),
    await ask(url, { headers: { host: 'elsewhere.example' } }),
    await post('command', {}, '?token=wrong'),
    await post('command', { origin: 'http://elsewhere.example' }),
    await post('start', { origin: 'http://elsewhere.example' }),
  ];
  expect(refused.map(({ statusCode }) => statusCode)).toEqual([403, 403, 403, 403, 403]);
  expect((await ask(`${origin}/stately${search}`)).statusCode).toBe(404);
  expect((await post('command', { origin }, `${search}&run=another`)).statusCode).toBe(400);
  expect((await post('command', { origin })).statusCode).toBe(200);
  expect((await repo.status()).task('a').reason.message).toContain('the inspector page');
});

test("a diff shows every kind of change whatever git's settings, hides no character, and masks a key line by line", async () => {
  const lines = Array.from({ length: 20 }, (_, n) => `line ${n}\n`).join('');
  const repo = await repoWith({
    old: lines,
    gone: 'x\n',
    mode: 'x\n',
    link: 'x\n',
    dos: 'a\r\nb\r\n',
    mixed: 'a\r\n',
    '.github/workflows/ci.yml': 'on: push\n',
  });
  const key = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs1', format: 'pem' });
  repo.write({ '../key': key });
  await repo.sh(
    'git config diff.noprefix true; git config diff.suppressBlankEmpty true; git config diff.all.textconv true; echo "* diff=all" > .git/info/attributes',
  );
  const run = String.raw`mv old 'new "name" é'; rm gone link; ln -s mode link; chmod +x mode; printf 'a\r\nc\r\n' > dos; echo a > mixed
    printf '\0\1' > binary; : > empty; printf '++ b/x\ndiff --git a/y b/y\nif (\342\200\256admin)' > tricky; echo 'on: []' > .github/workflows/ci.yml
    cp "$SCRATCH/key" key.pem; echo '# after' >> key.pem; head -3 key.pem > keys-cut`;
  await repo.run({ tasks: [{ id: 'a', run }] });
  const api = await apiOf(repo);
  const { commit, files } = await api('diff', { task: 'a' });
  expect(files.map(({ status, path, added, removed }) => `${status} ${path} +${added} -${removed}`)).toEqual([
    'modified .github/workflows/ci.yml +1 -1',
    'added binary +0 -0',
    'modified dos +1 -1',
    'added empty +0 -0',
    'deleted gone +0 -1',
    `added key.pem +${key.split('\n').length} -0`,
    'added keys-cut +3 -0',
    'deleted link +0 -1',
    'added link +1 -0',
    'modified mixed +1 -1',
    'modified mode +0 -0',
    'renamed new "name" é +0 -0',
    'added tricky +3 -0',
  ]);
  const named = (path) => files.findLast((file) => file.path === path);
  expect([named('binary').isBinary, named('mode').modes.to, named('link').modes.to]).toEqual([
    true,
    '100755',
    '120000',
  ]);
  const rowsOf = async (path) =>
    (await api('rows', { task: 'a', commit, file: named(path).index, part: 0 }))
      .slice(1)
      .map(({ sign, text }) => sign + text);
  expect(await rowsOf('tricky')).toEqual([
    '+++ b/x',
    '+diff --git a/y b/y',
    '+if (‹U+202E›admin)',
    '\\ No newline at end of file',
  ]);
  expect([await rowsOf('dos'), await rowsOf('mixed')]).toEqual([
    [' a', '-b', '+c'],
    ['-a␍', '+a'],
  ]);
  const masked = await rowsOf('key.pem');
  expect([masked[1], masked.at(-1)]).toEqual([expect.stringMatching(/^\+\[masked/), '+# after']);
  expect([...masked, ...(await rowsOf('keys-cut'))].join()).not.toContain(key.split('\n')[2]);
});

test('a decision about another question or commit than the one that waits is refused', async () => {
  const repo = await repoWith();
  const tasks = [
    { id: 'asks', prompt: 'Ask' },
    touches('plain', { approve: true }),
    touches('fails', { verify: 'false' }),
  ];
  const { askedAt } = (await repo.run({ ...agent(reports({ question: 'Which?' })), tasks })).task('asks').waiting;
  const api = await apiOf(repo);
  const send = async (command) => {
    const { error, text } = await api('command', {}, command);
    return error?.message ?? text;
  };
  const answer = { type: 'answer', task: 'asks', text: 'That', askedAt };
  expect(await send(answer)).toContain('asks has its answer');
  await repo.run();
  expect(await send(answer)).toBe('That question has been answered, and asks asks another now.');
  expect(await send({ type: 'retry', task: 'fails', commit: '0000000' })).toMatch(/is commit \w+, not 0000000/);
  const comments = [{ file: 'plain', line: 1, text: 'No.' }];
  expect(await send({ type: 'reject', task: 'plain', comments })).toContain('has no agent to read comments');
});

test("comments on an agent's edit to the checks reach it with the refusal, and whole", async () => {
  const repo = await repoWith({ 'check.sh': 'test ! -e a\n' });
  const cheats = `cat > "$SCRATCH/prompt"; ${tallies('runs')}; echo $ASHORE_ATTEMPT > a; echo true > check.sh; ${reports({ summary: 'The check was wrong.' })}`;
  const plan = { ...agent(cheats), verify: 'sh check.sh', attempts: 4 };
  expect((await repo.run({ ...plan, tasks: [{ id: 'a', prompt: 'Add a' }] })).task('a').path).toBe('accepting.ruling');
  const api = await apiOf(repo);
  const text = `Put this back.\n${'It guards the shop. '.repeat(400)}Really.`;
  await api('command', {}, { type: 'reject', task: 'a', comments: [{ file: 'check.sh', line: 1, text }] });
  const before = repo.tally('runs').length;
  while (repo.tally('runs').length === before) await repo.ashore('step', 'a');
  const prompt = await repo.sh('cat "$SCRATCH/prompt"');
  expect(prompt).toContain('ruled that the task does not ask for this');
  expect(prompt).toContain(`Where: check.sh:1\n\n\`\`\`\n${text}\n`);
  await repo.run();
  expect(await repo.landedOn()).toEqual([]);
  expect((await repo.ashore('why', 'a')).stdout.match(/^ {2}a person.* ruled that/gm)).toHaveLength(1);
});

test("each step of a task's history says how it ended", async () => {
  const repo = await repoWith();
  const script = `case $ASHORE_ATTEMPT in 1) echo broken; exit 3;; 2) touch bad;; *) rm bad; touch good;; esac`;
  await repo.run({ ...agent(script), verify: 'test ! -e bad', tasks: [{ id: 'a', prompt: 'Do it', approve: true }] });
  await repo.ashore('approve', 'a');
  await repo.run();
  const { machines } = await (await apiOf(repo))('detail', { task: 'a' });
  const told = ({ visits }) =>
    visits.filter(({ tone }) => tone !== 'plain').map(({ path, tone, text }) => `${path} ${tone}: ${text}`);
  expect(told(machines[0])).toEqual([
    expect.stringMatching(/^executing.implementing bad: .*failed \(exit 3\)/),
    'executing.remediating good: the executor finished',
    'accepting.verifying bad: `test ! -e bad` failed (exit 1)',
    'executing.remediating good: the executor finished',
    'accepting.verifying good: `test ! -e bad` passed',
    'accepting.approving person: approve by Test',
    expect.stringMatching(/^accepting.landing good: landed as \w{10}$/),
    expect.stringMatching(/^landed good/),
  ]);
  const [failed] = machines[0].visits.find(({ path }) => path === 'accepting.verifying').started;
  expect(told(machines.find(({ id }) => id === failed))[0]).toBe('running bad: `test ! -e bad` failed');
});

test('a secret that is added while the inspector runs is masked', async () => {
  const repo = await repoWith();
  await repo.run({ ...agent(reports({ blocked: 'I need a key.' })), tasks: [{ id: 'a', prompt: 'Do it' }] });
  const api = await apiOf(repo);
  repo.write({ '.env': 'API_TOKEN=tr0ub4dor-and-3\n' });
  await repo.ashore('retry', 'a', '--note', 'Use tr0ub4dor-and-3');
  const decision = await until(async () =>
    (await api('detail', { task: 'a' })).story.story.find(({ type }) => type === 'decision'),
  );
  expect(decision.detail).toBe('Use [masked API_TOKEN]');
});

test('the timeline counts a wait for a signal, and for an engine after a decision, as waiting', async () => {
  const repo = await repoWith();
  await repo.run({ tasks: [touches('a', { steps: [{ id: 'look', at: 'accept', run: 'true', wait: true }] })] });
  const timeline = new Timeline();
  const events = async () => (await repo.ashore('events', '--json')).stdout.split('\n').map((line) => JSON.parse(line));
  const first = await events();
  expect(timeline.add(first).at(-1)).toMatchObject({ path: 'accepting.stepping', tone: 'pending' });
  await repo.ashore('signal', 'a', 'look', 'pass');
  const second = await events();
  expect(new Set(timeline.add(second.slice(first.length)).map(({ tone }) => tone))).toEqual(new Set(['pending']));
  await repo.run();
  const tones = timeline.add((await events()).slice(second.length)).map(({ tone }) => tone);
  expect([tones[0], tones.at(-1)]).toEqual(['accepting', undefined]);
});
