import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/**
 * Stops a list from shifting while the pointer is over it: a removed item keeps its position and height, and new items
 * come last. Spread `props` on the list's element, and give each item a `data-place`.
 */
export function useStableOrder(ids: string[]) {
  const ref = useRef<HTMLElement>(null);
  const heights = useRef(new Map<string, number>());
  const [isHeld, setHeld] = useState(false);
  useLayoutEffect(() => {
    const items = [...(ref.current?.querySelectorAll<HTMLElement>('[data-place]') ?? [])];
    heights.current = new Map(items.map((item) => [item.dataset.place ?? '', item.getBoundingClientRect().height]));
    if (!ref.current) setHeld(false);
  });
  const places = [...new Set([...(isHeld ? heights.current.keys() : []), ...ids])];
  return {
    places: places.map((id) => ({ id, height: heights.current.get(id) })),
    props: { ref, onPointerEnter: () => setHeld(true), onPointerLeave: () => setHeld(false) },
  };
}
