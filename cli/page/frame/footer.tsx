import { useMemo } from 'preact/hooks';
import type { Update } from '../../inspector/protocol.js';
import { otherRun, urlOfRun } from '../api.js';
import { DecisionButton } from '../decide/button.js';
import { useSender } from '../decide/send.js';
import { count, dollars, price, toneOf } from '../format.js';
import { usePage } from '../store.js';

const barTones = ['landed', 'skipped', 'accepting', 'executing', 'allocating', 'waiting', 'blocked'];

function Progress({ run: { usage, budget } }: { run: Update['run'] }) {
  const tasks = usePage(({ tasks }) => tasks);
  const { tally, landed } = useMemo(() => {
    const tally = new Map<string, number>();
    for (const tone of [...tasks.values()].map(toneOf)) tally.set(tone, (tally.get(tone) ?? 0) + 1);
    return { tally, landed: [...tasks.values()].filter(({ state }) => state === 'landed').length };
  }, [tasks]);
  const cap = budget?.usd === undefined ? '' : ` of ${dollars(budget.usd)}${budget.per ? ` a ${budget.per}` : ''}`;
  return (
    <div class="progress">
      <span>
        <b>{count(landed)}</b> of {count(tasks.size)} landed
      </span>
      <div class="bar" aria-hidden="true">
        {barTones.map((tone) => (
          <span
            key={tone}
            class={tone}
            style={{ width: `${(100 * (tally.get(tone) ?? 0)) / Math.max(1, tasks.size)}%` }}
          />
        ))}
      </div>
      <span>
        <b>{cap ? dollars((budget?.spent ?? usage).usd) : price(usage)}</b>
        {cap}
      </span>
    </div>
  );
}

const withNoEngine = {
  new: 'No engine is running, and the run has not begun.',
  interrupted: 'No engine is running, and there is work to do.',
  waiting: 'No engine is running. Your decisions are kept until one starts.',
  blocked: 'No engine is running. Your decisions are kept until one starts.',
  done: 'No engine is running. The run is done.',
};

function Engine({ run: { state, archive } }: { run: Update['run'] }) {
  const { start, startsOnDecision } = usePage(({ abilities }) => abilities);
  const { send, isOff, error } = useSender(state);
  if (otherRun !== undefined)
    return (
      <p class="engine">
        This run can only be read from here. <a href={urlOfRun()}>Go to the present run</a>
      </p>
    );
  if (state === 'running') return <p class="engine running">An engine is running.</p>;
  const isOver = archive !== undefined || state === 'done';
  return (
    <div class={`engine ${isOver ? '' : 'waiting'}`}>
      <p>
        {archive
          ? 'No engine is running. This run is archived.'
          : startsOnDecision
            ? 'No engine is running. It goes on when you decide.'
            : withNoEngine[state]}{' '}
        {!start && !isOver && (
          <>
            Start one: <code>ashore run</code>
          </>
        )}
      </p>
      {start && (
        <DecisionButton
          label={archive ? 'Start a new run' : 'Start the engine'}
          title={start}
          decision="start"
          style={state === 'new' || state === 'interrupted' ? 'primary' : ''}
          isOff={isOff}
          onDecide={() => send('/api/start', {})}
        />
      )}
      {error && <p role="alert">{error}</p>}
    </div>
  );
}

export const Footer = ({ run }: { run: Update['run'] }) => (
  <div class="status">
    <Progress run={run} />
    <Engine run={run} />
  </div>
);
