import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { orUndefined } from '../files.js';

/** Process ids are reused, so a process is identified by its id, start time and boot together. */
export interface Identity {
  pid: number;
  start: string;
  boot: string;
}

interface Running {
  pid: number;
  parent: number;
  group: number;
  start: string;
  program: string;
  /** Whether its environment has this `NAME=value`. */
  carries(mark: string): boolean;
}

/** A read fails if the process has ended or is another user's. Either way it is not ours to signal. */
const quietly = (read: () => string) => orUndefined(read) ?? '';

function fromProc(pid: number): Running[] {
  const stat = quietly(() => readFileSync(`/proc/${pid}/stat`, 'latin1'));
  const close = stat.lastIndexOf(')');
  const fields = stat.slice(close + 2).split(' ');
  // A zombie still answers signals, but will never do anything again.
  if (stat === '' || fields[0] === 'Z' || fields[0] === 'X') return [];
  const carries = (mark: string) =>
    `\0${quietly(() => readFileSync(`/proc/${pid}/environ`, 'utf8'))}`.includes(`\0${mark}\0`);
  const program = stat.slice(stat.indexOf('(') + 1, close);
  return [{ pid, parent: Number(fields[1]), group: Number(fields[2]), start: fields[19] ?? '', program, carries }];
}

function fromPs(selection: string[]): Running[] {
  const options = { encoding: 'utf8', env: { LC_ALL: 'C', TZ: 'UTC' }, maxBuffer: 1 << 28 } as const;
  const table = quietly(() =>
    execFileSync('/bin/ps', [...selection, '-Eww', '-o', 'pid=,ppid=,pgid=,state=,lstart=,command='], options),
  );
  return [...table.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* +(.{24}) +(\S+)(.*)$/gm)].map(
    ([, pid, parent, group, start = '', path = '', rest]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      start,
      program: path.slice(path.lastIndexOf('/') + 1),
      carries: (mark) => `${rest} `.includes(` ${mark} `),
    }),
  );
}

export const isGit = ({ program }: Running) => /^git($|-)/.test(program);

const isLinux = process.platform === 'linux';

export const allProcesses = (): Running[] =>
  isLinux
    ? readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? fromProc(Number(name)) : []))
    : fromPs(['-ax']);

export function isOpenInGit(path: string): boolean {
  if (!isLinux) return quietly(() => execFileSync('/usr/sbin/lsof', ['-t', '--', path], { encoding: 'utf8' })) !== '';
  const filesOf = (pid: number) =>
    quietly(() => readdirSync(`/proc/${pid}/fd`).join(' '))
      .split(' ')
      .map((descriptor) => quietly(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`)));
  return allProcesses().some((each) => isGit(each) && filesOf(each.pid).includes(path));
}

let boot: string | undefined;

export function currentBoot(): string {
  boot ??= isLinux
    ? readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim()
    : execFileSync('/usr/sbin/sysctl', ['-n', 'kern.bootsessionuuid'], { encoding: 'utf8' }).trim();
  return boot;
}

export function identify(pid: number): Identity | undefined {
  const [running] = isLinux ? fromProc(pid) : fromPs(['-p', String(pid)]);
  return running && { pid, start: running.start, boot: currentBoot() };
}

export const isAlive = ({ pid, start, boot }: Identity) => boot === currentBoot() && identify(pid)?.start === start;

/** A parent that saw its child die first would go on: a shell with its next command, an agent with a paid request. */
function parentsFirst(processes: Running[]): Running[] {
  const byId = new Map(processes.map((each) => [each.pid, each]));
  const ordered: Running[] = [];
  function take(each: Running | undefined): void {
    if (!each || !byId.delete(each.pid)) return;
    take(byId.get(each.parent));
    ordered.push(each);
  }
  processes.forEach(take);
  return ordered;
}

/** Sends SIGTERM, then SIGKILL after `grace` ms, and waits until `find` returns no process. */
export async function endProcesses(find: () => Running[], grace = 3000): Promise<void> {
  const asked = new Set<number>();
  const beyondReach = new Set<number>();
  const deadline = performance.now() + grace;
  for (let pause = 2; ; pause = Math.min(pause * 2, 50)) {
    const left = find().filter(({ pid }) => pid !== process.pid && !beyondReach.has(pid));
    if (left.length === 0) return;
    const isLate = performance.now() > deadline;
    for (const { pid } of parentsFirst(left).filter((each) => isLate || !asked.has(each.pid))) {
      asked.add(pid);
      try {
        process.kill(pid, isLate ? 'SIGKILL' : 'SIGTERM');
      } catch {
        beyondReach.add(pid);
      }
    }
    await sleep(pause);
  }
}

/**
 * Returns a finder of a job's processes: those with its mark, and the members of its group. The group's id may have
 * been reused, so the group counts only once its leader or a marked member is seen in it.
 */
export function jobProcesses(mark: string, leader?: Identity, isCertain = false): () => Running[] {
  let trusted = isCertain;
  return () => {
    const all = allProcesses();
    const marked = all.filter((each) => each.carries(`ASHORE_JOB=${mark}`));
    const members = leader?.boot === currentBoot() ? all.filter(({ group }) => group === leader.pid) : [];
    trusted ||= members.some(
      (each) => marked.includes(each) || (each.pid === leader?.pid && each.start === leader.start),
    );
    return [...new Set([...marked, ...(trusted ? members : [])])];
  };
}
