import type { Language } from '../language.js';
import { blockComment, lineComment, QUOTES, rawString } from '../literals.js';

// A build constraint is written as a comment, but decides whether the file is compiled.
const literals = [
  lineComment(/\/\/(?!go:build | \+build )/),
  blockComment(/\/\*/, '*/'),
  rawString(/`/, () => '`'),
  QUOTES,
];

export const go: Language = {
  files: /_test\.go$/,
  discovered: /^(?!(?:.*\/)?[_.])/,
  literals,
  blocks: 'brackets',
  declares: {
    test: /^func (?:\([^()]{1,100}\) )?(?<name>(?:Test(?!Main\b)|Fuzz|Example)(?![a-z])\w*)/gm,
    helper: /^func (?:\([^()]{1,100}\) )?(?<name>\w+)/gm,
  },
  body: /\{/,
  leading: {},
  enclosed: {
    disabled: /^\/\/(?:go:build| \+build) ignore\b/gm,
    conditional: /\b(?:[tfbs]|tb|T\(\))\.Skip(?:f|Now)?\(|^\/\/(?:go:build| \+build) .*(?:\n\/\/ \+build .*)*/gm,
    table: /\brange\b/g,
  },
  assertion:
    /(?<![\w.])(?:(?:[tfb]|tb)\.(?:Error|Fatal|Fail)\w*|(?:assert|require|is)\.(?!New\b)\w+|(?:s|suite)\.(?:Require|Assert|Equal|True|False|Nil|NotNil|NoError|Error)|(?:g\.)?Expect|c\.(?:Assert|Check)|(?:assert|check|verify|expect)[A-Z]\w*)(?=\()/g,
  failure: /^(?:(?:[tfb]|tb)\.|\w+\.(?:Fail|Require|Assert\())/,
  unreachable: /\bif false\b/g,
};
