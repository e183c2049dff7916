import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from '@tanstack/virtual-core';
import type { ComponentChildren } from 'preact';
import { useCallback, useLayoutEffect, useReducer, useRef, useState } from 'preact/hooks';
import { inPixels } from '../format.js';
import { Scroller } from './pane.js';

interface Props<Item> {
  label: string;
  class: string;
  items: Item[];
  keyOf(item: Item): string;
  /** A guess, until the item has been drawn and measured. */
  heightOf(item: Item): number;
  /** Each new value scrolls to the item with its key. */
  reveal?: { key: string | undefined; align: 'auto' | 'start' };
  children(item: Item): ComponentChildren;
}

/** A scrolling list that draws only the items in sight. */
export function Virtual<Item>({ label, class: style, items, keyOf, heightOf, reveal, children }: Props<Item>) {
  const ref = useRef<HTMLElement>(null);
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const at = <Value,>(index: number, read: (item: Item) => Value) => {
    const item = items[index];
    return item === undefined ? undefined : read(item);
  };
  const options = {
    ...{ observeElementRect, observeElementOffset, scrollToFn: elementScroll, count: items.length, overscan: 4 },
    getScrollElement: () => ref.current,
    estimateSize: (index: number) => at(index, heightOf) ?? 0,
    getItemKey: useCallback((index: number) => at(index, keyOf) ?? index, [items]),
    useAnimationFrameWithResizeObserver: true,
    onChange: () => redraw(),
  };
  const [list] = useState(() => new Virtualizer<HTMLElement, HTMLElement>(options));
  list.setOptions(options);
  useLayoutEffect(() => list._didMount(), []);
  useLayoutEffect(() => list._willUpdate());
  useLayoutEffect(() => {
    const index = reveal ? items.findIndex((item) => keyOf(item) === reveal.key) : -1;
    if (index >= 0) list.scrollToIndex(index, { align: reveal?.align });
  }, [reveal]);

  return (
    <Scroller label={label} class={style} ref={ref}>
      <div class="virtual" style={inPixels({ height: list.getTotalSize() })}>
        {list.getVirtualItems().map(({ key, index, start }) => (
          <div key={key} data-index={index} ref={list.measureElement} style={inPixels({ top: start })}>
            {at(index, children)}
          </div>
        ))}
      </div>
    </Scroller>
  );
}
