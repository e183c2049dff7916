import type { Update } from '../../inspector/protocol.js';
import { clock } from '../format.js';
import { Prose } from '../parts/links.js';

/** What keeps the engine from the forge, the source or the base. */
export const Outages = ({ run: { outages = [] } }: { run: Update['run'] }) =>
  outages.map(({ message, remedy, since }) => (
    <Prose key={message} text={`Since ${clock(since)}: ${message} ${remedy}`} />
  ));
