import { setTimeout as pause } from 'node:timers/promises';
import { centsIn } from './log.js';
import { capInCents } from './project.js';

/** The team keeps this many issues open. */
export const backlog = 8;
const lookEvery = 300;
/** Once a cap is reached, the day goes on until no agent has made a sound for longer than two replies take. */
const evening = 4500;
const patience = 120_000;

/** Files the script's tasks day by day, and plays the team and the killer, until every issue is closed. */
export async function liveThrough(script, { project, engine, team, killer, count, onProgress }) {
  const { log, setDay } = project;
  const toFile = [...script];
  let [day, spent, read, closed, hasToOverspend] = [1, 0, 0, 0, false];
  let [lastSound, lastProgress] = [Date.now(), Date.now()];
  const struck = new Set();

  function turnDay() {
    if (spent >= capInCents) count('days on which the cap bound');
    [day, spent, hasToOverspend] = [day + 1, 0, false];
    setDay(day);
  }

  // A job counts on the day that its end is stored, so a late one would use up the next day's cap unseen.
  async function isNight() {
    if (Date.now() - lastSound < evening) return false;
    const { tasks } = await engine.status();
    return !tasks.some(({ path }) => /^executing\.(implementing|remediating)/.test(path));
  }

  async function followLog() {
    log.more();
    const news = log.entries.slice(read);
    read += news.length;
    const reports = news.filter((each) => each.event === 'reported' && each.day === day);
    spent += centsIn(reports);
    if (reports.length > 0) lastSound = Date.now();
    for (const entry of news.filter(({ event }) => event === 'parked')) {
      const { victim } = team.issues.get(Number(/\d+/.exec(entry.task)));
      if (!struck.has(entry.task) && (await killer.strike(victim, entry))) struck.add(entry.task);
    }
  }

  while (closed < script.length) {
    if (engine.hasQuit) throw new Error('The engine has ended by itself. See engine.log.');
    if (Date.now() - lastProgress > patience)
      throw new Error(`lost: nothing has moved for ${patience / 1000} s, with the issues ${[...team.open]} open`);
    await followLog();
    const hasRoom = () => toFile.length > 0 && team.open.size < backlog;
    const isDayOver = () => hasRoom() && toFile[0].day > day && !hasToOverspend;
    if (spent >= capInCents ? await isNight() : isDayOver()) turnDay();
    while (hasRoom() && toFile[0].day <= day) {
      const task = toFile.shift();
      hasToOverspend ||= task.act === 'overspends';
      killer.ambushes.push(...(task.ambushes ?? []));
      await team.file(task);
    }
    await team.attend();
    for (; closed < team.issues.size - team.open.size; lastProgress = Date.now()) onProgress(++closed, day);
    await pause(lookEvery);
  }
  return day;
}
