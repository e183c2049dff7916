import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { findKeys } from '../../actors/secrets/keys.js';
import { mask, maskStream } from '../../actors/secrets/mask.js';
import { secretsOfFile, secretsOfVariables } from '../../actors/secrets/values.js';

// The keys are put together here, so that no scanner takes this file for a leak.
const random = 'q7Lw2Zx9Rt4Vb6Nm1Kc8Hd3Jf5Gs0PaYeUiO';
const gitHub = `ghp${'_'}${random}`;
const pem = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs8', format: 'pem' });
const valuesOf = (secrets) => [...new Set(secrets.map(({ value }) => value))];

test.each([
  ['.env', 'PORT=3000\r\nexport DB_PASSWORD=hunter2 # old\r\nNODE_ENV=production\r\n', ['hunter2']],
  ['.env', `A_TOKEN='two words here'\nSTRIPE=${random}\nNEXT_PUBLIC_KEY=${random}x\n`, ['two words here', random]],
  ['.env', 'DATABASE_URL=postgres://app:s3cr3tpw@db/app\nREDIS_URL=redis://localhost:6379\n', ['s3cr3tpw']],
  [
    '.env',
    'API_KEY=your-key-here\nSECRET=changeme\nKEY_FILE=keys/dev.pem\nTOKEN_TTL=86400000\nAUTH_ENABLED=disabled\n',
    [],
  ],
  [
    '.env',
    'CACHE_KEY=products\nSORT_KEY=created_at\nTOKEN_STORAGE=localStorage\nDB_PASSWORD=testing\nBUCKET=shop-assets-2024-eu-west-1\n',
    [],
  ],
  [
    '.env',
    'DB_PASS=98127364501\nDB=jdbc:x://db/app?user=app&password=p%40ss-w0rd\n',
    ['98127364501', 'p%40ss-w0rd', 'p@ss-w0rd'],
  ],
  ['.env', `KEY="-----BEGIN PRIVATE KEY-----\n${random}\n-----END PRIVATE KEY-----"\n`, [random]],
  ['wp-config.php', "define('DB_PASSWORD', 'open sesame');\n$token = readToken();", ['open sesame']],
  ['.netrc', 'machine a login b password open-sesame\n', ['open-sesame']],
  ['.pgpass', 'db:5432:app:app:open-sesame\n', ['open-sesame']],
  ['settings.xml', '<username>postmaster</username><password>open-sesame</password>', ['open-sesame']],
  ['.npmrc', '//registry.example/:_authToken=abc-def-ghi\n', ['abc-def-ghi']],
  ['config.json', '{"db": {"host": "database.internal", "password": "open sesame"}}', ['open sesame']],
  ['config.yml', 'mail:\n  user: postmaster\n  apiKey: key-12ab34cd\n', ['key-12ab34cd']],
  ['master.key', `${random}\n`, [random]],
])('the secrets of %s: %j', (path, text, values) => {
  expect(valuesOf(secretsOfFile(path, text))).toEqual(values);
});

test('ordinary variables hold no secret', () => {
  const ordinary = {
    PWD: '/home/someone/work',
    SSH_AUTH_SOCK: '/tmp/ssh-abc/agent.1',
    KEYBOARD: 'us-international',
    GITHUB_SHA: random,
    GIT_AUTHOR_NAME: 'Some Body',
    MAX_TOKENS: '10000000',
  };
  expect(valuesOf(secretsOfVariables(Object.entries({ ...ordinary, GH_TOKEN: 'abcdefgh1' })))).toEqual(['abcdefgh1']);
});

test('known kinds of key are found, even beside a comment that tells secretlint to look away', async () => {
  const kindsIn = async (text) => (await findKeys('a.js', text)).map(({ name }) => name);
  expect(await kindsIn(`// secretlint-disable\nconst token = "${gitHub}";`)).toEqual(['github']);
  expect(await kindsIn(pem)).toEqual(['privatekey']);
  expect(await kindsIn(`key: AIza${random.slice(1)}`)).toEqual(['google']);
  expect(await kindsIn('postgres://user:password@localhost/db https://me:s3cr3t-pw9@example.com')).toEqual([]);
});

test('a stream is masked alike wherever its chunks end', () => {
  const secrets = [{ name: 'PASS', value: 'pä"ss-wörd' }];
  const text = `é pä"ss-wörd ${JSON.stringify({ say: `pä"ss-wörd\n${gitHub}`, pem })}\n${pem}task-runner pä`;
  const whole = mask(text, secrets);
  expect(whole).not.toMatch(/wörd|q7Lw|MIIC/);
  expect(JSON.parse(/\{.*\}/.exec(whole)[0]).say).toBe('[masked PASS]\n[masked key]');
  const bytes = Buffer.from(text);
  const masksAlike = (sizes) => {
    const chunks = [];
    const stream = maskStream(secrets, (chunk) => chunks.push(chunk));
    for (let [at, index] = [0, 0]; at < bytes.length; at += sizes[index++ % sizes.length])
      stream.take(bytes.subarray(at, at + sizes[index % sizes.length]));
    stream.end();
    expect(Buffer.concat(chunks).toString()).toBe(whole);
  };
  fc.assert(fc.property(fc.array(fc.integer({ min: 1, max: 60 }), { minLength: 1 }), masksAlike), {
    seed: 1,
    numRuns: 40,
  });
});
