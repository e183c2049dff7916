import { randomBytes, randomInt } from 'node:crypto';
import { mkdir, readdir, rename, rm, symlink } from 'node:fs/promises';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from './disk.js';

// One fixed socket with "connect, unlink if refused, listen" lets several contenders win after a crash. Here each
// contender announces a socket under a name that is never used again, and owns the lock if no other one answers.
// The kernel closes a killed owner's socket, so there is never a lock to remove by hand.

/**
 * Any contender waits for a `brief` holder. An `errand` holder may take minutes, and answers on its socket meanwhile,
 * so only a `long` contender waits for it, and does so without limit.
 */
export type Tenure = 'long' | 'errand' | 'brief';

const tenureOf = (name: string): Tenure =>
  (['brief', 'errand'] as const).find((tenure) => name.endsWith(`.${tenure}.sock`)) ?? 'long';

export interface Lock {
  /** Hands each connection to the owner's socket to `serve`. Until then they are dropped. */
  onConnection(serve: (socket: Socket) => void): void;
  release(): Promise<void>;
}

export interface Holder {
  name: string;
  tenure: Tenure;
}

/** Node silently cuts a socket path past about 100 bytes, so sockets are reached through a short link. */
async function throughShortPath<Result>(folder: string, use: (short: string) => Promise<Result>): Promise<Result> {
  if (Buffer.byteLength(folder) < 70) return use(folder);
  const link = `/tmp/lock-${randomBytes(8).toString('hex')}`;
  await symlink(folder, link);
  return use(link).finally(() => rm(link));
}

export function connectTo(folder: string, name: string): Promise<Socket> {
  const reach = (short: string) =>
    new Promise<Socket>((resolve, reject) => {
      const socket = connect(join(short, name), () => resolve(socket)).on('error', reject);
    });
  return throughShortPath(folder, reach);
}

const isDead = (error: unknown) => ['ECONNREFUSED', 'ENOENT'].includes(String(errorCode(error)));

async function survey(folder: string) {
  const names = await readdir(folder).catch((error) => (isDead(error) ? [] : Promise.reject(error)));
  const alive: Holder[] = [];
  const dead: string[] = [];
  for (const name of names.filter((each) => each.endsWith('.sock'))) {
    const answers = await connectTo(folder, name).then(
      (socket) => Boolean(socket.destroy()),
      (error) => !isDead(error),
    );
    if (answers) alive.push({ name, tenure: tenureOf(name) });
    else dead.push(name);
  }
  return { alive, dead };
}

/** Who holds the lock, or contends for it. It changes nothing in the folder. */
export const holdersOf = async (folder: string): Promise<Holder[]> => (await survey(folder)).alive;

async function announce(folder: string, tenure: Tenure): Promise<Lock & { name: string }> {
  const stem = randomBytes(6).toString('hex');
  const name = `${stem}.${tenure}.sock`;
  let serve = (socket: Socket): void => void socket.destroy();
  const server = createServer((socket) => serve(socket.on('error', () => {})));
  await throughShortPath(
    folder,
    (short) => new Promise<void>((resolve, reject) => server.once('error', reject).listen(join(short, stem), resolve)),
  );
  // Renamed only once it listens, so that a visible socket that refuses is surely dead.
  await rename(join(folder, stem), join(folder, name));
  return {
    name,
    onConnection(handler) {
      serve = handler;
    },
    async release() {
      await rm(join(folder, name), { force: true });
      server.close();
    },
  };
}

/** The lock, or undefined if another process has it. A brief holder is waited for, up to `patience` ms. */
export async function takeLock(
  folder: string,
  tenure: Tenure,
  patience = 120_000,
  signal?: AbortSignal,
): Promise<Lock | undefined> {
  await mkdir(folder, { recursive: true });
  let deadline = Date.now() + patience;
  let mine: Awaited<ReturnType<typeof announce>> | undefined;
  // Counted by name, because a rival that was seen only once or twice was a contender, and may have given up as well.
  const sightings = new Map<string, number>();
  while (Date.now() < deadline) {
    mine ??= await announce(folder, tenure);
    const own = mine.name;
    const { alive, dead } = await survey(folder);
    await Promise.all(dead.map((name) => rm(join(folder, name), { force: true })));
    const rivals = alive.filter(({ name }) => name !== own);
    if (rivals.length === 0) return mine;
    if (signal?.aborted) break;
    for (const rival of rivals) {
      if (rival.tenure === 'errand' && tenure === 'long') deadline = Date.now() + patience;
      else if (rival.tenure !== 'brief') sightings.set(rival.name, (sightings.get(rival.name) ?? 0) + 1);
    }
    if (Math.max(0, ...sightings.values()) >= 8) break;
    // The lowest name stays announced while the others step back, so that contenders cannot all give up.
    if (rivals.some(({ name }) => name < own)) {
      await mine.release();
      mine = undefined;
    }
    await sleep(randomInt(10, 50));
  }
  await mine?.release();
  return undefined;
}
