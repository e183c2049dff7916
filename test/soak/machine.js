import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { orUndefined } from '../../dist/actors/files.js';

// What the kernel and the disk show.

const fromProc = (pid, name) => orUndefined(() => readFileSync(`/proc/${pid}/${name}`, 'utf8')) ?? '';

function everyProcess() {
  return readdirSync('/proc').flatMap((name) => {
    const stat = /^\d+$/.test(name) ? fromProc(name, 'stat') : '';
    const [state, parent] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return stat ? { pid: Number(name), parent: Number(parent), isZombie: state === 'Z' } : [];
  });
}

/** The live processes that stem from a test's repository. Each has its scratch folder in a variable. */
export function processesOf({ scratch }) {
  return everyProcess().flatMap(({ pid, parent, isZombie }) => {
    const variables = isZombie ? [] : fromProc(pid, 'environ').split('\0');
    if (!['SCRATCH', 'ASHORE_JOB'].some((name) => variables.includes(`${name}=${scratch}`))) return [];
    const variable = (name) => variables.find((each) => each.startsWith(`${name}=`))?.slice(name.length + 1);
    const command = fromProc(pid, 'cmdline').replaceAll('\0', ' ').trim();
    const [job, task, slot] = ['ASHORE_JOB', 'ASHORE_TASK', 'ASHORE_SLOT'].map(variable);
    return { pid, parent, command, job, task, slot };
  });
}

/** The inodes of the sockets that listen. */
export function listeningSockets() {
  const rows = fromProc('net', 'tcp')
    .split('\n')
    .map((line) => line.trim().split(/\s+/));
  return new Set(rows.filter((row) => row[3] === '0A').map((row) => row[9]));
}

export const namesIn = (folder) => orUndefined(() => readdirSync(folder)) ?? [];

/** The length of all files at or below a path. */
export function bytesAt(path) {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  return namesIn(path).reduce((sum, name) => sum + bytesAt(join(path, name)), 0);
}
