import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { count } from '../format.js';

const pageSize = 100;

/** The first of many items, and a button for more. */
export function useFirst<Item>(items: Item[], size = pageSize) {
  const [limit, setLimit] = useState(size);
  const isCut = items.length > limit * 1.5;
  const more = isCut && (
    <button type="button" class="more" onClick={() => setLimit(limit * 3)}>
      Show more of the other {count(items.length - limit)}
    </button>
  );
  return { shown: isCut ? items.slice(0, limit) : items, more };
}

interface Props<Item> {
  items: Item[];
  keyOf(item: Item): string;
  /** Each column's cell, by its heading. */
  columns: Record<string, (item: Item) => ComponentChildren>;
  /** The headings of the columns that hold figures. */
  figures?: string[];
}

/** On a narrow screen a row becomes a card, in which each cell shows its column's heading. */
export function Table<Item>({ items, keyOf, columns, figures = [] }: Props<Item>) {
  const { shown, more } = useFirst(items);
  const styleOf = (heading: string) => (figures.includes(heading) ? 'figure' : undefined);
  return (
    <>
      <table>
        <thead>
          <tr>
            {Object.keys(columns).map((heading) => (
              <th key={heading} class={styleOf(heading)}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((item) => (
            <tr key={keyOf(item)}>
              {Object.entries(columns).map(([heading, cellOf]) => (
                <td key={heading} class={styleOf(heading)} data-heading={heading}>
                  <div>{cellOf(item)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}
