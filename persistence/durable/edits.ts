import { setField } from './codec.js';
import { isJsonObject, type Json } from './stored.js';

type Path = Array<string | number>;

/** Sets a field, deletes it if there is no `to`, or replaces `drop` items of a list with those in `add`. */
export type Edit = { at: Path; to?: Json } | { at: Path; from: number; drop: number; add: Json[] };

/** The order of keys counts, since a program can see it. */
export function isSame(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, at) => isSame(item, b[at]));
  if (!isJsonObject(a) || !isJsonObject(b)) return false;
  const [keys, others] = [Object.keys(a), Object.keys(b)];
  return keys.length === others.length && keys.every((key, at) => key === others[at] && isSame(a[key], b[key]));
}

function listEdits(before: Json[], after: Json[], at: Path, edits: Edit[]): void {
  const shared = Math.min(before.length, after.length);
  let [from, kept] = [0, 0];
  while (from < shared && isSame(before[from], after[from])) from++;
  while (from + kept < shared && isSame(before.at(-1 - kept), after.at(-1 - kept))) kept++;
  const add = after.slice(from, after.length - kept);
  if (before.length !== after.length) edits.push({ at, from, drop: before.length - kept - from, add });
  else for (const [index, item] of add.entries()) addEdits(before[from + index], item, at, from + index, edits);
}

function addEdits(before: Json | undefined, after: Json | undefined, above: Path, key: Path[0], edits: Edit[]): void {
  if (before === after) return;
  const at = [...above, key];
  if (Array.isArray(before) && Array.isArray(after)) listEdits(before, after, at, edits);
  else if (!isJsonObject(before) || !isJsonObject(after)) edits.push({ at, to: after });
  else {
    const [had, has] = [Object.keys(before), Object.keys(after)];
    const gone = had.filter((each) => !Object.hasOwn(after, each));
    // A number takes its place among the keys by itself, and any other new key comes last.
    const named = (keys: string[]) => keys.filter((each) => !/^(0|[1-9]\d{0,8})$/.test(each));
    const order = named(has);
    if (named(had.filter((each) => Object.hasOwn(after, each))).some((each, index) => each !== order[index]))
      edits.push({ at, to: after });
    else {
      for (const each of gone) edits.push({ at: [...at, each] });
      for (const each of has)
        addEdits(Object.hasOwn(before, each) ? before[each] : undefined, after[each], at, each, edits);
    }
  }
}

/** What turns one value into the other. Each path begins with the key `data`. */
export function editsBetween(before: Json, after: Json): Edit[] {
  const edits: Edit[] = [];
  addEdits(before, after, [], 'data', edits);
  return edits;
}

export function edited(before: Json, edits: Edit[]): Json {
  const copy = structuredClone({ data: before, edits });
  for (const edit of copy.edits) {
    const holder = edit.at.slice(0, -1).reduce((object, key) => object[key], Object(copy));
    const key = String(edit.at.at(-1));
    if ('add' in edit)
      setField(holder, key, holder[key].slice(0, edit.from).concat(edit.add, holder[key].slice(edit.from + edit.drop)));
    else if (edit.to === undefined) delete holder[key];
    else setField(holder, key, edit.to);
  }
  return copy.data;
}
