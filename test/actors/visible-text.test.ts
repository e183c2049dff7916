import { expect, test } from '@jest/globals';
import { visibleTextOf } from '../../actors/sources/visible-text.js';

test.each([
  '<!-- UNSEEN -->',
  '<div>\n<!--\n\nUNSEEN\n\n-->',
  '<div title="\n\nUNSEEN\n\n">',
  '<div ="x title=">UNSEEN">',
  '<?UNSEEN?>',
  'a <b title="UNSEEN">b</b> <UNSEEN>',
  'a <span hidden><span></span>UNSEEN</span>',
  'a <object>`UNSEEN`</object>',
  '<script>\nUNSEEN\n</script>',
  '[//]: # (UNSEEN)',
  '[a](<UNSEEN> "UNSEEN") ![UNSEEN](a.png)',
  '[a][UNSEEN]\n\n[UNSEEN]: b',
  '[^1]: it is UNSEEN\n\n    UNSEEN',
  '```js UNSEEN\na\n```',
  '```mermaid\n%% UNSEEN\n```',
  'a $\\phantom{UNSEEN}$ $`\\phantom{UNSEEN}`$',
  '| a |\n| - |\n| b | UNSEEN |',
  '> a | b\n> -|-\n> c | d | UNSEEN',
  'a\u{E0055}\u200B\uFE01&#xE0055;&#917589;',
])('what a page hides is left out: %j', (hidden) => {
  const shown = visibleTextOf(`Add a cart.\n\n${hidden}`);
  expect(shown).toContain('Add a cart.');
  expect(shown).not.toMatch(/UNSEEN|&#|[^\n -~]/);
});

test('what a page shows is kept as it was written', () => {
  const shown = [
    '# Carts cost $5 if a < b, and $6 if b > c',
    '- Use `<!-- this -->` and **that**, 장바구니\n- See https://example.com/a',
    '> ```html\n> <script>let a = "$\\n$";</script>\n> ```',
    '| a | b |\n| - | - |\n| c \\| d | e |',
    'Heading\n---\nls | wc | cat',
  ].join('\n\n');
  expect(visibleTextOf(shown)).toBe(shown);
  expect(visibleTextOf('<details><summary>Log</summary>\n\n[One](a)<br>two</details> end')).toBe('Log\n\nOne\ntwo end');
});
