import { HttpError } from './answers.js';

const longestBody = 65_536;

export function requireFitting(body) {
  if (body.length <= longestBody) return;
  const message = `Body is too long (maximum is ${longestBody} characters)`;
  throw new HttpError(422, 'Validation Failed', [{ code: 'custom', field: 'body', message }]);
}

export const isSameLabel = (one, other) => one.toLowerCase() === other.toLowerCase();

/** An issue, and as much of a pull request as is one. A login of null stands for a deleted account. */
export class Issue {
  state = 'OPEN';
  labels = [];
  comments = [];
  /** Its timeline, oldest first. */
  events = [];
  /** Its body's history, oldest first. There is none before the first edit. */
  revisions = [];
  /** The issues that block it, which may be of another repository. */
  blockers = [];
  /** `deleted` or `transferred`. */
  gone;
  #hosted;

  constructor(hosted, kind, { title, body = '', by = 'owner' }) {
    requireFitting(body);
    this.#hosted = hosted;
    const number = hosted.pulls.length + hosted.issues.length + 1;
    const [id, url] = [`${hosted.fullName}/${number}`, `${hosted.url}/${kind}/${number}`];
    Object.assign(this, { id, url, number, title, body, author: by, createdAt: this.touch() });
  }

  get hosted() {
    return this.#hosted;
  }

  touch() {
    this.updatedAt = this.hosted.clock.tick();
    return this.updatedAt;
  }

  #record(type, by, more = {}) {
    this.events.push({ type, by, id: `E_${this.hosted.clock.nextId()}`, createdAt: this.touch(), ...more });
  }

  label(given = 'ashore', by = 'owner') {
    const name = this.hosted.labels.find((each) => isSameLabel(each, given)) ?? given;
    if (!this.hosted.labels.includes(name)) this.hosted.labels.push(name);
    if (this.labels.includes(name)) return;
    this.labels.push(name);
    this.#record('LabeledEvent', by, { label: { name } });
  }

  unlabel(given = 'ashore', by = 'owner') {
    const name = this.labels.find((each) => isSameLabel(each, given));
    if (!name) return;
    this.labels = this.labels.filter((each) => each !== name);
    this.#record('UnlabeledEvent', by, { label: { name } });
  }

  edit({ title = this.title, body = this.body, by = 'owner' }) {
    requireFitting(body);
    if (title !== this.title) this.#record('RenamedTitleEvent', by, { previousTitle: this.title, currentTitle: title });
    if (body !== this.body) {
      if (this.revisions.length === 0) this.#revise(this.body, this.createdAt);
      this.#revise(body, this.touch());
    }
    Object.assign(this, { title, body });
  }

  /** GitHub keeps the original and the latest 99 edits. */
  #revise(body, editedAt) {
    this.revisions.push({ editedAt, deletedAt: null, diff: body || null });
    if (this.revisions.length > 100) this.revisions.splice(1, 1);
  }

  deleteRevision(index) {
    Object.assign(this.revisions[index], { deletedAt: this.hosted.clock.tick(), diff: 'deleted' });
  }

  close(by = 'owner', reason = 'completed') {
    if (this.state !== 'OPEN') return;
    Object.assign(this, { state: 'CLOSED', reason });
    this.#record('ClosedEvent', by);
  }

  reopen(by = 'owner') {
    if (this.state !== 'CLOSED') return;
    this.state = 'OPEN';
    this.#record('ReopenedEvent', by);
  }

  comment(body, by = 'owner') {
    requireFitting(body);
    const id = this.hosted.clock.nextId();
    this.comments.push({ id, author: by, body, url: `${this.url}#issuecomment-${id}` });
    this.touch();
    return this.comments.at(-1);
  }
}
