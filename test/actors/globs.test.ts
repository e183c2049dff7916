import { expect, test } from '@jest/globals';
import { matcher } from '../../actors/globs.js';

test.each([
  ['app/(auth)/**', 'app/(auth)/in/page.tsx', 'app/auth/page.tsx'],
  ['app/\\(auth\\)/**', 'app/(auth)/page.tsx', 'app/auth/page.tsx'],
  ['app/(*)/page.tsx', 'app/(shop)/page.tsx', 'app/shop/page.tsx'],
  ['app/{(auth),(shop)}/*', 'app/(shop)/page.tsx', 'app/shop/page.tsx'],
  ['app/@((auth)|api)/*', 'app/(auth)/page.tsx', 'app/auth/page.tsx'],
  ['**/@modal/(..)(..)photo/*', 'app/@modal/(..)(..)photo/page.tsx', 'app/@modal/photo/page.tsx'],
  ['app/[id]/**', 'app/[id]/page.tsx', 'app/id/page.tsx'],
  ['app/[...slug]/**', 'app/[...slug]/page.tsx', 'app/s/page.tsx'],
  ['app/[[...slug]]/*.tsx', 'app/[[...slug]]/page.tsx', 'app/[...slug]/page.tsx'],
  ['**/[[lang]]/+page.*', 'src/[[lang]]/+page.ts', 'src/l/+page.ts'],
  ['app/[user-id]/[a-c]*.ts', 'app/[user-id]/b1.ts', 'app/[user-id]/d1.ts'],
  ['app/(shop)/[org-slug]/**', 'app/(shop)/[org-slug]/page.tsx', 'app/(shop)/org/page.tsx'],
  ['**/[abc].js', 'src/b.js', 'src/d.js'],
  ['src/[^a].js', 'src/b.js', 'src/a.js'],
  ['src/[(]*', 'src/(a', 'src/a'],
  ['src/[[:digit:]].js', 'src/1.js', 'src/a.js'],
  ['v+([0-9])/*', 'v12/a', 'vx/a'],
  ['src/@(a|b)/*', 'src/b/c', 'src/c/c'],
  ['src/(a|b)/*', 'src/b/c', 'src/c/c'],
  ['src/!(a)/*', 'src/b/c', 'src/a/c'],
  ['src/a?(.test).js', 'src/a.test.js', 'src/a.spec.js'],
  ['src/*.ts(x)?', 'src/a.tsx', 'src/a.tsy'],
  ['src/*.(ts)', 'src/a.ts', 'src/a.js'],
  ['db/[0-9]?_*.sql', 'db/01_init.sql', 'db/a1_init.sql'],
  ['src/notes (old)/*', 'src/notes (old)/a', 'src/notes/a'],
  ['!(docs)', 'src/a', 'docs/a'],
  ['!(auth)/**', 'src/a', '(auth)/a'],
])('%s covers %s, and not %s', (pattern, inside, outside) => {
  expect([inside, outside].map(matcher([pattern]))).toEqual([true, false]);
});
