import type { Language } from '../language.js';
import { quoted, rawString, SLASH_COMMENTS, shortString } from '../literals.js';

// Any other apostrophe starts a lifetime.
const CHARACTER = shortString(/'(?:\\.[^'\n]{0,8}|[^'\\\n])'/);
const RAW = rawString(/\bb?r#{0,9}"/, (opener) => `"${opener.replace(/[^#]/g, '')}`);
const literals = [...SLASH_COMMENTS, RAW, quoted(/"/, 'lines'), CHARACTER];

export const rust: Language = {
  files: /\.rs$/,
  discovered: /^(?!(?:.*\/)?(?:examples|benches)\/)/,
  literals,
  blocks: 'brackets',
  declares: { suite: /\bmod +(?<name>\w+)/g, helper: /\bfn +(?<name>\w+)/g },
  body: /\{/,
  leading: {
    test: /#\[(?:\w+::)?(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b/g,
    disabled: /#\[(?:ignore\b|cfg\((?:any\(\)|false|FALSE|not\(test\))\)\](?=\s*(?:#|mod \w+ \{)))/g,
    // A `cfg` counts only on a test or an inline module: elsewhere the next declaration is not what it is attached to.
    conditional:
      /#\[(?:should_panic\b|cfg_attr\([^\]]{0,200}\bignore\b|cfg\((?!test\))[^\]]{0,200}\](?=\s*(?:#\[(?:\w+::)?test\]|#\[cfg\(test\)|(?:async )?fn |mod \w+ \{)))/g,
    table: /#\[(?:case|test_case)\b/g,
  },
  enclosed: { conditional: /#!\[cfg\((?!test\))/g, table: /\bfor \w|\bfor \(/g },
  assertion: /\b(?:(?:debug_|prop_)?assert\w*!?|panic!|unreachable!)(?= ?[({[])|\.(?:unwrap_err|expect_err)(?=\()/g,
  failure: /^(?:\.|panic|unreachable|assert!\(false\b)/,
  unreachable: /\bif false\b/g,
};
