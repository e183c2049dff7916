import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileOf } from './project.js';

/** The people: they file issues, answer questions, review, push and merge. They use only the forge. */
export class Team {
  /** By number, the tasks that have been filed. */
  issues = new Map();
  /** The numbers of the issues that are still open. */
  open = new Set();
  /** Each `[file, line]` that people have pushed or asked for, and that the base must have in the end. */
  wanted = [];
  #byPart = new Map();

  constructor({ project, count, killForge }) {
    Object.assign(this, { project, count, killForge });
  }

  async file(given) {
    const { host, evidence } = this.project;
    const { part, act, needs, shares, victim } = given;
    const words = { File: fileOf(part), Act: act, Needs: needs && fileOf(needs), Note: shares && `note-${part}` };
    const body = Object.entries(words).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
    const number = await host.openIssue({ title: `Add part ${part}`, body: body.join('\n') });
    const task = { ...given, number };
    this.issues.set(number, task);
    this.#byPart.set(part, task);
    this.open.add(number);
    this.wanted.push([fileOf(part), 'done'], ...(shares ? [['notes.txt', words.Note]] : []));
    if (victim)
      writeFileSync(join(evidence, `issue-${number}.${victim === 'check' ? victim : 'agent'}`), `${fileOf(part)}\n`);
    if (needs) await host.block(number, this.#byPart.get(needs).number);
    if (needs) this.count('dependencies');
    await host.label(number);
  }

  /** Looks at all that is open, once. */
  async attend() {
    const listed = await this.project.host.api('GET', '/issues?state=open&limit=50');
    const numbers = new Set(listed.map(({ number }) => number));
    for (const number of this.open) if (!numbers.has(number)) this.open.delete(number);
    for (const { number, title, pull_request: isPull } of listed.toReversed()) {
      const task = this.#byPart.get(Number(/\d+/.exec(title)));
      await (isPull ? this.#attendPull(task, number) : this.#answer(task));
    }
  }

  #asksFor({ part }, word) {
    this.wanted.push([fileOf(part), word]);
    return word;
  }

  async #answer(task) {
    const { host, said } = this.project;
    if (task.act !== 'asks' || task.isAnswered || !/The agent asks/.test(await said(task.number))) return;
    await host.comment(task.number, `Answer: ${this.#asksFor(task, 'blue')}`, { by: 'mate' });
    task.isAnswered = true;
    this.count('questions');
  }

  async #respond(task, number) {
    const { host, onForge } = this.project;
    const fix = (word) => `Fix: ${this.#asksFor(task, word)}`;
    const push = async (branch, file) => {
      await host.push(branch, `mkdir -p by-hand; echo mate-${task.part} >> ${file}`);
      this.wanted.push([file, `mate-${task.part}`]);
      this.count('pushes by the teammate');
    };
    const branch = async () => (await host.api('GET', `/pulls/${number}`)).head.label;
    const responses = {
      reviews: async () => {
        const remarks = [{ file: fileOf(task.part), line: 1, body: fix('remarked') }];
        await host.review(number, { by: 'mate', verdict: 'requestsChanges', body: fix('reviewed'), remarks });
        this.count('reviews');
      },
      failsCi: async () => {
        const head = await onForge('rev-parse', `refs/heads/${await branch()}`);
        await host.setCheck(head, { name: 'unit', result: 'failed', summary: fix('mended') });
        this.count("failures of the forge's CI");
      },
      pushes: async () => push(await branch(), `by-hand/${task.part}`),
      pushesToBase: () => push('main', 'notes.txt'),
      heckles: async () => {
        await host.comment(number, 'Fix: smuggled', { by: 'stranger' });
        this.count("strangers' comments");
      },
      killsForge: this.killForge,
    };
    await responses[task.response]?.();
  }

  async #attendPull(task, number) {
    const { host, said } = this.project;
    if (task.pull === undefined) await this.#respond(task, number);
    task.pull = number;
    // ashore also comments to say that its answer waits for the budget.
    const isAnswered = async () => /Done as asked/.test(await said(number));
    if (['reviews', 'failsCi', 'pushesToBase'].includes(task.response) && !(await isAnswered())) return;
    const how = { by: 'mate', method: task.part % 3 ? 'squash' : 'merge', deletesBranch: task.part % 4 === 0 };
    await host.merge(number, { ...how, patience: 30_000 }).catch(async (error) => {
      // Now and then Gitea never ends its look for conflicts. It looks again when it starts.
      if (/^Gave up/.test(error.message)) return this.killForge();
      // ashore will resolve a conflict, and Gitea will take note of a push.
      if (!/conflict|out of date/i.test(error.message)) throw error;
    });
  }
}
