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
  runners: [
    {
      command: /(?:\bgo|\$[({]GO[)}]) test\b|\bgotestsum\b/,
      narrows: /(?<!\S)-(?:(?:run|skip|list)[ =]\S+|short\b|count[ =]0\b|c(?!\S))/g,
    },
  ],
  settings: [
    {
      files: /_test\.go$/,
      literals,
      switches: /^func TestMain\(\w+ \*testing\.M\) \{(?![\s\S]{0,8000}?(?:\.Run\(\)|[(,] ?m[,)]))/gm,
    },
    {
      files: /_test\.go$/,
      literals,
      section: /^func TestMain\(.*(?:\n(?!\}|func ).*)*/gm,
      // A TestMain that just returns exits with the result of `m.Run()`, so dropping that result is not enough.
      switches: /\bos\.Exit\(0\)(?<=[{;\n][ \t]{0,20}(?:_ = )?m\.Run\(\) {0,200}[;\n][\s\S]{0,500})/g,
    },
  ],
};
