import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { until } from '../../../test/driver.js';
import { atTheEnd } from '../cleanup.js';

/** Debian keeps the server's programs off the PATH. */
const debian = '/usr/lib/postgresql';

function findPrograms() {
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => b - a) : [];
  const folders = [...process.env.PATH.split(':'), ...versions.map((version) => join(debian, version, 'bin'))];
  const found = folders.find((folder) => existsSync(join(folder, 'initdb')));
  if (!found) throw new Error('DBOS needs PostgreSQL, and initdb was not found. On Debian: apt install postgresql');
  return dirname(realpathSync(join(found, 'initdb')));
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

const idOfNobody = async (flag) => Number((await execa`id ${flag} nobody`).stdout);

/** A server of our own on loopback, in a new folder, with its default settings. */
export async function startPostgres() {
  const programs = findPrograms();
  const folder = mkdtempSync(join(tmpdir(), 'ashore-bench-postgres-'));
  let server;
  const stop = atTheEnd(async () => {
    server?.kill('SIGINT');
    await server;
    rmSync(folder, { recursive: true });
  });

  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 ? { uid: await idOfNobody('-u'), gid: await idOfNobody('-g') } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const start = (program, args, options) =>
    execa(join(programs, program), args, { ...user, cwd: folder, env: { LC_ALL: 'C' }, extendEnv: false, ...options });

  const password = randomUUID();
  writeFileSync(join(folder, 'password'), password);
  await start('initdb', ['-D', 'data', '-U', 'bench', '-E', 'UTF8', '--auth=scram-sha-256', '--pwfile=password']);
  const port = await freePort();
  server = start('postgres', ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', ''], { reject: false });

  const urlOf = (database) => `postgresql://bench:${password}@127.0.0.1:${port}/${database}`;
  const query = async (database, sql) => (await start('psql', ['-XAtc', sql, urlOf(database)])).stdout;
  const version = await until(async () => {
    if (server.exitCode !== null) throw new Error(`PostgreSQL did not start.\n${(await server).stderr}`);
    // psql exits with 2 if it cannot connect.
    return query('postgres', 'show server_version').catch((error) =>
      error.exitCode === 2 ? '' : Promise.reject(error),
    );
  }, 'PostgreSQL');
  for (const name of ['fsync', 'synchronous_commit']) assert.equal(await query('postgres', `show ${name}`), 'on');
  return { pid: server.pid, version: version.split(' ')[0], urlOf, query, stop };
}
