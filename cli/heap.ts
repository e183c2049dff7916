import { setFlagsFromString } from 'node:v8';

/**
 * Where memory is plentiful, V8 lets the heap grow to four times what is live before it collects. An engine stays up
 * beside agents and builds that need that memory. A program that embeds ashore keeps its own setting.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=25');
}
