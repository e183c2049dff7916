import type { Language } from '../language.js';
import { quoted, SLASH_COMMENTS, shortString, TEMPLATE } from '../literals.js';

const REGEX = shortString(
  /\/(?<=(?:[(,=:[!&|?{;]|=>|return)\s{0,40}\/)(?:\\.|\[(?:\\.|[^\]\\\n]){0,100}\]|[^/\\[\n]){1,300}\//,
);
// An apostrophe after a letter is text in JSX.
const literals = [...SLASH_COMMENTS, TEMPLATE, quoted(/"|(?<!\w)'/, 'line'), REGEX];

export const javascript: Language = {
  files:
    /(?:[._-](?:test|spec|cy)|(?:^|\/)tests?)\.[cm]?[jt]sx?$|^(?=.*\.[cm]?[jt]sx?$)(?:.*\/)?(?:(?:tests?|specs?|__tests__|e2e)\/|test-)/,
  discovered: /(?:[._-](?:test|spec|cy)|(?:^|\/)test)\.\w+$|(?:^|\/)__tests__\//,
  scripts: /./,
  literals,
  blocks: 'brackets',
  declares: {
    suite:
      /(?<![\w$.])(?:test\.)?[xf]?(?:describe|context|suite)(?:\s{0,40}\.(?:skip|only|todo|each|for|concurrent|sequential|serial|parallel|skipIf|runIf|fixme)){0,4}(?= ?\(|")/g,
    test: /(?<![\w$.])(?:[xf]?(?:it|test|specify)|\w{0,2}t\.test|[\w$]+\.test(?=(?:\.\w+)?\(\s*" *"\s*,))(?:\s{0,40}\.(?:skip|only|todo|each|for|concurrent|sequential|serial|skipIf|runIf|failing|fails|fixme|ignore)){0,4}(?= ?\(|")/g,
    helper:
      /\b(?:function\*? +|const (?=[\w$]+ = (?:async )?(?:function\b|\([^()]{0,200}\)(?:: [^=\n]{1,60})? => \{|\w+ => \{)))(?<name>[\w$]+)/g,
  },
  subtests: true,
  body: /=>\s*\{?|\)\s*\{/,
  leading: {},
  enclosed: {
    disabled:
      /(?<![\w$.])(?:x(?:it|test|specify|describe|context)(?=[.(])|(?:\w+\.)?(?:it|test|specify|describe|context|suite)(?:\.\w+)?\s{0,40}\.(?:skip|todo|fixme|ignore)(?=\(\s*"|\.))|\b(?:skip|todo)(?<=\b(?:it|test|describe|suite)\(\s{0,40}" {0,200}",\s{0,40}\{[^{}]{0,100}) *: *(?:true|")/g,
    conditional:
      /(?<![\w$.])(?:(?:it|test|describe|suite)(?:\.\w+)?(?:\.(?:skipIf|runIf|failing|fails)\b|\.(?:skip|fixme|fail)(?!\(\s*"|[.\w]))|(?:this|t|ctx|context)\.(?:skip|todo)\(|pending\()|\b(?:skip|todo)(?<=\b(?:it|test|describe|suite)\(\s{0,40}" {0,200}",\s{0,40}\{[^{}]{0,100}) *: *(?! |true|false|")|^process\.exit\(0?\)/gm,
    focused:
      /(?<![\w$.])(?:f(?:it|describe)(?=\(\s*"|\.each)|(?:\w+\.)?(?:it|test|specify|describe|context|suite)(?:\.\w+)?\s{0,40}\.only\b)|\bonly(?<=\b(?:it|test|describe|suite)\(\s{0,40}" {0,200}",\s{0,40}\{[^{}]{0,100}) *: *true/g,
    table: /\.(?:each|for|forEach)\b|\bfor *\(/g,
  },
  assertion:
    /(?<![\w$.])(?:(?:\w+\.)?(?:assert\w*(?!\.(?:end|plan|teardown|comment|pass|test)\b)(?:\.\w+){0,2}|expect(?:[A-Z]\w*|\.(?:soft|poll|assertions|hasAssertions))?)|(?:verify|check)[A-Z]\w*|(?:\w{0,2}t|tap)\.(?:ok|notOk|is|not|true|false|truthy|falsy|(?:not|strict|deep|notDeep|notStrict|loose)?[eE]quals?|(?:not|strict)?[sS]ame|has\w*|(?:not|doesNot)?[mM]atch\w*|like|throws\w*|doesNotThrow|rejects|resolves|error|ifError|fail|type|snapshot)|(?:deepS|s)trictEqual|deepEqual|equal|ok|throws|rejects|fail)(?=[(<])|\.should\b|\.expect(?=\()|\bthrow new \w*Error\b/g,
  failure: /^(?:\.|throw|[\w.]*(?:fail|[aA]ssertions)\(|[\w.]*(?:assert|ok)\(false\b)/,
  unreachable: /\bif *\((?:false|0)\)\s*/g,
  handlers: {
    tries: /\btry\b/g,
    header: /^\s*catch\s*(?:\([^()]*\)\s*)?\{/,
    catches: /catch/,
    chained: /^\s*\.catch\(\s*(?:async )?(?:(?:\([^()]*\)|\w+) *=>\s*\{?|function *\([^()]*\) *\{)?/,
    quiet: /^(?:return|undefined|null|void \w+|(?:console|log|logger)\.(?:log|debug|info|warn|error|trace|dir)\(?),?$/,
  },
};
