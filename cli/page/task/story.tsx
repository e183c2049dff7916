import type { Cycle } from '../../../engine/read/reviews.js';
import type { StoryEntry, Story as Told } from '../../../engine/read/story.js';
import { describeDenial } from '../../../machines/denial.js';
import {
  attributionOf,
  checkVerdict,
  commitLine,
  decisionLine,
  executionEnding,
  gapsLines,
  leftOutLine,
  lensLines,
  outcomes,
  regressionsLine,
  retiredLine,
  rulingLines,
  signalLine,
  stepDetail,
  stepLine,
} from '../../views/phrases.js';
import { clock, duration, short } from '../format.js';
import { Empty } from '../parts/pane.js';
import { Found, Output } from './finding.js';

function Review({ cycle }: { cycle: Cycle }) {
  const verdicts = cycle.panel.map(({ seat, verdict }) => `${seat}: ${verdict ?? 'no verdict'}`).join(', ');
  const lines = [
    ...lensLines(cycle.lenses),
    ...cycle.earlier.map(({ title, status }) => `${status === 'open' ? 'still open' : status}: ${title}`),
    ...gapsLines(cycle.gaps),
  ];
  return (
    <>
      Review cycle {cycle.cycle} {outcomes[cycle.outcome]}
      <small>{verdicts + (cycle.isCrossChecked ? '' : ' · not cross-checked')}</small>
      {lines.map((line) => (
        <small key={line}>{line}</small>
      ))}
      {cycle.findings.map((finding) => (
        <Found key={finding.id} finding={finding} note={attributionOf(finding)} />
      ))}
    </>
  );
}

function contentOf(entry: StoryEntry) {
  switch (entry.type) {
    case 'attempt': {
      const kind = entry.isFree ? 'a repair that costs no attempt' : entry.role === 'remediate' ? 'a remediation' : '';
      const notes = [kind, entry.isContinued && 'continued', entry.agent && `${entry.agent}, chosen by ${entry.by}`];
      return {
        tone: 'attempt',
        body: [
          <h4 key="title">Attempt {entry.attempt}</h4>,
          <small key="notes">{notes.filter(Boolean).join(' · ')}</small>,
        ],
      };
    }
    case 'executed':
      return {
        tone: 'executing',
        body: [
          executionEnding(entry.execution),
          entry.execution.account?.summary && <small key="said">It said: {entry.execution.account.summary}</small>,
          entry.execution.assumptions.map((each) => <small key={each}>It assumed: {each}</small>),
          entry.execution.denials?.map(describeDenial).map((each) => <small key={each}>{each}</small>),
        ],
      };
    case 'committed':
      return { tone: 'pending', body: commitLine(entry) };
    case 'leftOut':
      return { tone: 'pending', body: leftOutLine(entry.paths) };
    case 'ruling': {
      const [said, ...titles] = rulingLines(entry);
      const body = [said, titles.map((title) => <small key={title}>{title}</small>)];
      return { tone: entry.isAllowed ? 'landed' : 'blocked', body };
    }
    case 'check': {
      const { command, failure, exit, ms, tree, origin, owner } = entry.evidence;
      const facts = [
        `tree ${short(tree)}`,
        `exit ${exit ?? 'none'}`,
        duration(ms),
        origin === 'regression' && `a check of ${owner}`,
      ];
      const verdict = ` ${checkVerdict(entry)}`;
      return {
        tone: failure ? 'blocked' : 'landed',
        body: [
          <code key="command">{command}</code>,
          verdict,
          <small key="facts">{facts.filter(Boolean).join(' · ')}</small>,
        ],
      };
    }
    case 'regressions':
      return { tone: 'landed', body: regressionsLine(entry) };
    case 'ledger':
      return { tone: 'landed', body: 'no new check was needed: the same tree had passed the same checks' };
    case 'retired':
      return { tone: 'pending', body: retiredLine(entry) };
    case 'findings': {
      // A review's findings were shown with their cycle.
      const own = entry.findings.filter(({ source }) => source !== 'review');
      return own.length === 0
        ? undefined
        : { tone: 'blocked', body: own.map((finding) => <Found key={finding.id} finding={finding} />) };
    }
    case 'review':
      return { tone: entry.outcome === 'passed' ? 'landed' : 'blocked', body: <Review cycle={entry} /> };
    case 'step':
      return {
        tone: entry.outcome === 'passed' ? 'landed' : entry.outcome === 'failed' ? 'blocked' : 'skipped',
        body: [stepLine(entry), stepDetail(entry) && <Output key="detail" text={stepDetail(entry)} />],
      };
    case 'awaitsSignal':
      return { tone: 'waiting', body: [signalLine(entry), <small key="said">{entry.summary}</small>] };
    case 'fixes':
      return { tone: 'executing', body: `its findings went to ${entry.tasks.join(', ')}` };
    case 'settled':
      return { tone: 'pending', body: `the remediation is settled: ${entry.settlement.replace('-', ' ')}` };
    case 'decision':
      return { tone: 'waiting', body: decisionLine(entry) };
    case 'delivery':
      return { tone: 'pending', body: entry.message };
    case 'blocked':
      return { tone: 'blocked', body: `blocked: ${entry.message}` };
    case 'reverted':
      return { tone: 'skipped', body: entry.message };
    case 'notReverted':
      return { tone: 'blocked', body: `not reverted: ${entry.message}` };
    case 'landed':
      return { tone: 'landed', body: `landed as ${short(entry.commit)}` };
  }
}

export function Story({ story: { story } }: { story: Told }) {
  if (story.length === 0) return <Empty>Nothing has happened yet.</Empty>;
  return (
    <ol class="story">
      {story.map((entry, index) => {
        const content = contentOf(entry);
        return (
          content && (
            <li key={`${entry.at} ${index}`} class={content.tone}>
              <div class="prose">{content.body}</div>
              <time>{clock(entry.at)}</time>
            </li>
          )
        );
      })}
    </ol>
  );
}
