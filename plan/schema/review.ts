import { z } from 'zod';
import { flag, listOf, mapping, text, whole } from './values.js';

const keys = {
  by: listOf(text).optional(),
  threshold: z
    .preprocess(
      (value) => (typeof value === 'string' ? value.replace(/^p/, 'P') : value),
      z.enum(['P0', 'P1', 'P2', 'P3', 'none'], 'must be P0, P1, P2, P3 or none'),
    )
    .optional(),
  skeptic: text.optional(),
  critic: text.optional(),
  lenses: listOf(text).optional(),
  continue: flag.optional(),
};

/** Expands the shorthands: `none` means no reviewers, and a name or a list of names means `by`. */
export const asReviewMapping = (value: unknown) => {
  if (value === 'none' || value === 'false' || value === false) return { by: [] };
  return typeof value === 'string' || Array.isArray(value) ? { by: value } : value;
};

export const review = z.preprocess(asReviewMapping, mapping(keys));
export const waveReview = z.preprocess(asReviewMapping, mapping({ ...keys, cycles: whole(1, 100).optional() }));

export type WrittenReview = z.output<typeof review>;
