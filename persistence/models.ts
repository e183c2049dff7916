// Thousands of finished tasks are nearly alike. Each is stored as its difference from a model, which is the first value
// of its shape. They then take less time to parse, and share in memory what they have in common.

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The keys of a value and of the objects in it, in order. A list counts as one plain value. */
const shapeOf = (value: Fields): unknown[] =>
  Object.entries(value).map(([key, inner]) => (isFields(inner) ? [key, shapeOf(inner)] : key));

function differenceOf(model: Fields, value: Fields): Fields {
  const changed = Object.entries(value).flatMap(([key, inner]) => {
    const usual = model[key];
    if (usual === inner || JSON.stringify(usual) === JSON.stringify(inner)) return [];
    return [[key, isFields(usual) && isFields(inner) ? differenceOf(usual, inner) : inner] as const];
  });
  return Object.fromEntries(changed);
}

/** The value that has this difference from the model. It shares the rest with the model, so nobody may change it. */
export function applied(model: unknown, difference: unknown): unknown {
  if (!isFields(model) || !isFields(difference)) return difference;
  const whole = { ...model };
  for (const key in difference) whole[key] = applied(model[key], difference[key]);
  return whole;
}

/** A value as it is stored: whole, or as its difference from the model with the number `like`. */
export interface Packed {
  like?: number;
  data: unknown;
}

export class Models {
  /** By number. */
  readonly all: Fields[] = [];
  readonly #shapes = new Map<string, { count: number; like?: number }>();

  /** `wholeOfEach` values of a shape are stored whole, so that a small run stays easy to read. */
  constructor(private readonly wholeOfEach: number) {}

  pack(given: unknown): Packed {
    const data: unknown = isFields(given) ? JSON.parse(JSON.stringify(given)) : given;
    if (!isFields(data)) return { data };
    const name = JSON.stringify(shapeOf(data));
    const shape = this.#shapes.get(name) ?? { count: 0 };
    this.#shapes.set(name, shape);
    if (shape.count++ < this.wholeOfEach) return { data };
    shape.like ??= this.all.push(data) - 1;
    return { like: shape.like, data: differenceOf(this.all[shape.like] ?? {}, data) };
  }
}
