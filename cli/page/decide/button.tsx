import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/** How long a button stays disabled after it appears under a resting pointer, in ms. */
const pause = 1000;

/** Where the pointer is, and the decision that its user last saw there. */
let pointer: { x: number; y: number; decision?: string } | undefined;

const buttonAt = (x: number, y: number) => document.elementFromPoint(x, y)?.closest('button');

function notePointer({ clientX: x, clientY: y }: PointerEvent): void {
  pointer = { x, y, decision: buttonAt(x, y)?.dataset.decision };
}
addEventListener('pointermove', notePointer, true);
addEventListener('pointerdown', notePointer, true);

interface Props {
  label: string;
  /** What a click decides: the task, the command and the commit. */
  decision: string;
  style?: string;
  title?: string;
  isOff?: boolean;
  onDecide(): void;
}

/** A button that ignores a click meant for whatever was in its place before the page updated. */
export function DecisionButton({ label, decision, style, title, isOff, onDecide }: Props) {
  const ref = useRef<HTMLButtonElement>(null);
  const [pauses, setPauses] = useState(0);
  useLayoutEffect(() => {
    if (!pointer || pointer.decision === decision || buttonAt(pointer.x, pointer.y) !== ref.current) return;
    pointer.decision = decision;
    setPauses((count) => count + 1);
    setTimeout(() => setPauses((count) => count - 1), pause);
  });
  return (
    <button
      ref={ref}
      type="button"
      class={style}
      title={title}
      data-decision={decision}
      disabled={isOff || pauses > 0}
      onClick={({ detail: clicks }) => clicks <= 1 && onDecide()}
    >
      {label}
    </button>
  );
}
