import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/** The size of an element, and how far it has been scrolled. */
export function useViewport() {
  const ref = useRef<HTMLElement>(null);
  const [viewport, setViewport] = useState({ top: 0, width: 600, height: 800 });
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return undefined;
    const measure = () =>
      setViewport({ top: element.scrollTop, width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener('scroll', measure, { passive: true });
    measure();
    return () => observer.disconnect();
  }, []);
  return { ref, ...viewport };
}
