import type { Seen } from '../../engine/read/records.js';
import type { Moment, StoryEntry } from '../../engine/read/story.js';
import type { Finding } from '../../machines/finding.js';
import { is } from '../../machines/tags.js';
import { doingIn, doneIn } from '../charts/words.js';
import { counted, short } from '../text.js';
import {
  checkLocations,
  checkVerdict,
  commitLine,
  decisionLine,
  executionEnding,
  outcomes,
  rulingLines,
  stepLine,
} from '../views/phrases.js';
import type { Outcome } from './protocol.js';

// How a machine's stay in one state ended, in words.

const said =
  (tone: Outcome['tone']) =>
  (text: string): Outcome => ({ text, tone });
const [good, bad, plain, person] = [said('good'), said('bad'), said('plain'), said('person')];

const found = ([first, ...more]: Array<Pick<Finding, 'title'>>) =>
  bad(`${first?.title}${more.length > 0 ? ` (and ${more.length} more)` : ''}`);

function endingOfCheck({ context: { verdict, chosen, evidence, request } }: Seen<'check'>): Outcome | undefined {
  const variant = request.of === 'task' ? request.variant?.kind : undefined;
  const where = variant === undefined || variant === 'withoutChange' ? '' : checkLocations[variant];
  if (verdict?.kind === 'failed') return bad(found(verdict.findings).text + where);
  if (verdict?.kind === 'gaveOut') return bad(verdict.message);
  if (verdict?.kind !== 'passed') return undefined;
  if (chosen?.passedBy) return good('the same tree had passed the same checks');
  if (!chosen?.size || !evidence) return plain('there is no check to run');
  if (variant === 'withoutChange') return good('its tests fail without the change, as they must');
  return good(`${chosen.size === 1 ? `\`${evidence.command}\`` : `${chosen.size} checks`} passed${where}`);
}

function endingOfReview({ context: { outcome, findings } }: Seen<'review'>): Outcome | undefined {
  if (outcome?.kind === 'passed') return good('the review passed');
  if (outcome?.kind === 'failed')
    return bad(`the review found: ${found(findings.filter((each) => each.isBlocking)).text}`);
  return outcome && outcome.kind !== 'stopped'
    ? bad(`the review ${outcomes[outcome.kind]}: ${outcome.message}`)
    : undefined;
}

function endingOfReading({ context: { commission, opinion } }: Seen<'reading'>): Outcome | undefined {
  if (!opinion?.answer) return opinion?.absence ? bad(`${commission.seat}: ${opinion.absence.message}`) : undefined;
  const { verdict, findings } = opinion.answer;
  if (commission.role !== 'review') return plain(`the ${commission.role} answered`);
  const text = `${commission.seat} said ${verdict}${findings.length > 0 ? `, with ${counted(findings.length, 'finding')}` : ''}`;
  return verdict === 'pass' ? good(text) : bad(text);
}

const settlements = {
  fixed: good('the repair passed the gates'),
  'not-fixed': bad('the gates found fault again'),
  interrupted: plain('the repair was interrupted'),
};

/** What a machine that has ended came to. */
function endingOf(seen: Seen): Outcome {
  const usual = plain(doingIn(seen.kind, seen.path));
  switch (seen.kind) {
    case 'task':
      return is(seen, 'landed') ? good(`landed as ${short(seen.context.commit ?? '')}`) : usual;
    case 'check':
      return endingOfCheck(seen) ?? usual;
    case 'review':
      return endingOfReview(seen) ?? usual;
    case 'reading':
      return endingOfReading(seen) ?? usual;
    case 'landing':
      return seen.context.outcome?.kind === 'landed'
        ? good(`landed as ${short(seen.context.outcome.commit)}`)
        : (troubleIn(seen) ?? usual);
    case 'remediation':
      return seen.context.settlement ? settlements[seen.context.settlement] : usual;
    case 'steps': {
      const failure = seen.context.results.at(-1)?.failure?.title ?? seen.context.obstacle;
      if (seen.path === 'passed') return good('the steps passed');
      return failure ? bad(failure) : usual;
    }
    default:
      return usual;
  }
}

function messageIn(seen: Seen): string | undefined {
  switch (seen.kind) {
    case 'task':
      return (seen.context.reason ?? seen.context.holdUp ?? seen.context.backoff)?.message;
    case 'steps':
    case 'reading':
      return (seen.context.holdUp ?? seen.context.backoff)?.message;
    case 'check': {
      const { verdict, backoff } = seen.context;
      return verdict?.kind === 'failed' ? found(verdict.findings).text : backoff?.message;
    }
    case 'landing': {
      const { outcome } = seen.context;
      if (outcome?.kind === 'failed' || outcome?.kind === 'conflicted') return found(outcome.findings).text;
      return outcome?.kind === 'fault'
        ? outcome.fault.message
        : outcome?.kind === 'gaveOut'
          ? outcome.message
          : undefined;
    }
    case 'delivery':
      return is(seen, 'obstructed') ? seen.context.obstacle?.message : undefined;
    case 'run':
    case 'wave':
      return seen.context.reason?.message;
    default:
      return undefined;
  }
}

/** What a snapshot says is in the machine's way. */
function troubleIn(seen: Seen): Outcome | undefined {
  const message = messageIn(seen);
  return message === undefined ? undefined : bad(message);
}

function outcomeOfEntry(entry: StoryEntry): Outcome | undefined {
  switch (entry.type) {
    case 'executed': {
      const { kind } = entry.execution.outcome;
      return (kind === 'finished' ? good : kind === 'asked' ? person : bad)(executionEnding(entry.execution));
    }
    case 'committed':
      return plain(commitLine(entry));
    case 'ruling':
      return (entry.isAllowed ? good : bad)(rulingLines(entry)[0] ?? '');
    case 'findings':
      return found(entry.findings);
    case 'check':
      return (entry.evidence.failure ? bad : good)(`\`${entry.evidence.command}\` ${checkVerdict(entry)}`);
    case 'step':
      return (entry.outcome === 'passed' ? good : entry.outcome === 'failed' ? bad : plain)(stepLine(entry));
    case 'delivery':
    case 'reverted':
      return plain(entry.message);
    default:
      return undefined;
  }
}

/** The words for a state that the machine is still in. */
export function standingOf(seen: Seen, started: Seen[] = []): Outcome {
  const held = started.find((each) => is(each, 'needsPerson', 'heldUp', 'backingOff'));
  if (held) return standingOf(held);
  if (seen.isDone) return endingOf(seen);
  const isStuck = is(seen, 'blocked', 'refused', 'heldUp', 'backingOff', 'obstructed');
  return (
    (isStuck && troubleIn(seen)) ||
    (is(seen, 'needsPerson') ? person : isStuck ? bad : plain)(doingIn(seen.kind, seen.path))
  );
}

/** `next` is the change that ended the stay, and `started` are the last states of the machines that it started. */
export function outcomeOf(before: Seen, { seen, entries }: Moment, started: Seen[]): Outcome {
  const decision = entries.find((entry) => entry.type === 'decision');
  if (decision) return person(decisionLine(decision));
  if (seen.cause.halt) return person(`stopped by ${seen.cause.halt.by}`);
  if (seen.cause.type === 'outdated') return plain('what it was built on has changed');
  const told = entries.flatMap((entry) => outcomeOfEntry(entry) ?? []);
  const endings = started.filter(({ kind, isDone }) => isDone && kind !== 'remediation').map(endingOf);
  if (endings[0] && !entries.some(({ type }) => type === 'ruling' || type === 'reverted'))
    return {
      text: endings.map(({ text }) => text).join('; '),
      tone: (endings.find(({ tone }) => tone === 'bad') ?? endings[0]).tone,
    };
  if (seen.kind === 'remediation' && seen.context.execution && before.path === 'running')
    return outcomeOfEntry({ type: 'executed', execution: seen.context.execution, at: '' }) ?? plain('');
  // A commit is made however the executor ended, and what follows from that ending says nothing of the commit.
  const worst = is(before, 'committing') ? undefined : told.find(({ tone }) => tone === 'bad');
  // A fault that comes again has the same words, and shows only in the state that it leads to.
  const isNews = messageIn(seen) !== messageIn(before) || is(seen, 'backingOff', 'heldUp');
  const trouble = isNews && !is(before, 'stopping') ? troubleIn(seen) : undefined;
  return worst ?? told[0] ?? trouble ?? plain(doneIn(before.kind, before.path, seen.path));
}
