const idOf = (number) => `issue-${number}`;

const failure = { message: 'the forge is away', remedy: 'wait', outage: 'network' };

/** The issues of the plan's source. People act on them whenever the source is read. */
export class FakeIssues {
  all = [];
  #actsLeft = 6;
  #lastComment = 0;

  constructor(sim) {
    this.sim = sim;
    const { issues } = sim.size;
    if (sim.written.source) for (let count = sim.random.between(issues - 1, issues); count > 0; count--) this.#open();
  }

  get(id) {
    return this.all.find((issue) => issue.id === id);
  }

  #open() {
    const number = this.all.length + 1;
    const blockers = this.sim.random.some(this.all, 0.5);
    this.all.push({ id: idOf(number), number, blockers, isOpen: true, isLabelled: true, labellings: 1, replies: [] });
  }

  #relist(issue) {
    if (issue.isFinished || (issue.isOpen && issue.isLabelled)) return;
    Object.assign(issue, { isOpen: true, isLabelled: true, labellings: issue.labellings + 1 });
    this.sim.note('issue listed again', issue.id);
  }

  #letPeopleAct() {
    const { sim } = this;
    for (const issue of sim.isCalm ? this.all : []) {
      // Merged work that a person has reverted is done again only if its issue is reopened.
      if (sim.audit.machine(`task/${issue.id}`)?.path === 'blocked') issue.isFinished = false;
      this.#relist(issue);
    }
    if (sim.isCalm || sim.isFlawless || this.#actsLeft === 0 || !sim.random.chance(0.4)) return;
    this.#actsLeft--;
    const issue = sim.random.pick(this.all);
    if (this.all.length <= sim.size.issues && sim.random.chance(0.25)) return this.#open();
    if (issue.isFinished || !issue.isOpen || !issue.isLabelled) return this.#relist(issue);
    issue[sim.random.pick(['isOpen', 'isLabelled'])] = false;
    sim.note('issue withdrawn', issue.id);
    sim.sourceGuarantees.isWithdrawn(issue.id);
  }

  /** The forge closes the issue that a pull request names, unless it is set not to. */
  taskIsMerged(id) {
    const issue = this.get(id);
    if (!issue?.isOpen || this.sim.random.chance(0.4)) return;
    Object.assign(issue, { isOpen: false, isFinished: true });
    this.sim.note('issue closed by its merge', id);
  }

  #entryOf({ id, number, blockers, labellings }) {
    const needs = blockers.map((other) => ({ id: other.id, name: other.id, isOpen: other.isOpen }));
    return {
      id,
      words: { title: id, prompt: `Do ${id}` },
      needs,
      issue: { number, url: id, labelling: `${labellings}` },
    };
  }

  /** As `readLabelled` does it. A failure may come after some of the issues have been read. */
  #read({ known, stamps }) {
    const { sim } = this;
    this.#letPeopleAct();
    const reading = { entries: [], withdrawn: [] };
    const fails = () => sim.goesWrong() && !sim.note('reading failed');
    if (fails()) return { ...reading, failure };
    const listed = this.all.filter(({ isOpen, isLabelled }) => isOpen && isLabelled);
    reading.listed = listed.map(({ number, labellings }) => ({ number, stamp: `${labellings}`, isRead: false }));
    for (const { id, isWanted } of known) {
      if (!isWanted || listed.includes(this.get(id))) continue;
      reading.withdrawn.push({ id, why: 'it is no longer listed', isClosed: !this.get(id).isOpen });
    }
    for (const each of reading.listed.filter(({ number, stamp }) => stamps.get(number) !== stamp)) {
      if (fails()) return { ...reading, failure };
      reading.entries.push(this.#entryOf(this.get(idOf(each.number))));
      each.isRead = true;
    }
    return reading;
  }

  /** The source's part of the fake world. */
  world() {
    const { sim } = this;
    const onIssue = (act) => async (input) =>
      sim.goesWrong() ? { failure } : { value: act(this.get(idOf(input.number)), input) };
    return {
      readSource: async (question) => this.#read(question),
      keepComment: onIssue((issue, { key }) => {
        if (issue.comment?.key !== key) issue.comment = { key, heardUpTo: issue.replies.at(-1)?.id ?? 0 };
        return issue.comment.heardUpTo;
      }),
      repliesTo: onIssue(({ id, replies }, { heardUpTo }) => {
        if (sim.random.chance(0.7)) {
          replies.push({ id: ++this.#lastComment, author: 'a teammate', body: `reply ${this.#lastComment}` });
          sim.note('reply on an issue', id);
        }
        return replies.filter((reply) => reply.id > heardUpTo);
      }),
      closeIssue: onIssue((issue) => {
        sim.sourceGuarantees.isClosed(issue.id);
        Object.assign(issue, { isOpen: false, isFinished: true });
      }),
      report: async () => (sim.goesWrong() ? { message: 'the command failed', remedy: 'wait' } : undefined),
    };
  }
}
