import { otherRun, urlOfRun } from '../api.js';
import { clock } from '../format.js';
import { store, usePage } from '../store.js';

export function Outage() {
  const outage = usePage(({ outage }) => outage);
  const hasRun = usePage(({ run }) => run !== undefined);
  return (
    <p class="outage blocked" role="alert">
      {outage?.refusal ?? (
        <>
          The inspector does not answer. If it has ended, start it again: <code>ashore inspect</code>.
        </>
      )}{' '}
      {hasRun && outage && `This is the run as it was at ${clock(outage.since)}, and your drafts are kept.`}
      {outage?.refusal && otherRun !== undefined && <a href={urlOfRun()}>Go to the present run</a>}
    </p>
  );
}

/** What came of the last decision. It is shown only once that is on disk. */
export function Receipt() {
  const receipt = usePage(({ reply }) => (reply?.refusedAt ? undefined : reply));
  return (
    <div role="status" data-testid="receipt">
      {receipt && (
        <p class="receipt landed">
          <span class="mark">✓</span>
          <span>{receipt.text}</span>
          <time>{clock(receipt.at)}</time>
          <button
            type="button"
            aria-label="Dismiss the receipt"
            onClick={() => store.trigger.replied({ reply: undefined })}
          >
            ×
          </button>
        </p>
      )}
    </div>
  );
}
