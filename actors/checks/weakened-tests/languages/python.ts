import type { Language } from '../language.js';
import { HASH_COMMENT, QUOTES, quoted } from '../literals.js';

const literals = [HASH_COMMENT, quoted(/"""|'''/, 'lines'), QUOTES];

export const python: Language = {
  files: /^(?=.*\.py$)(?:.*\/)?(?:test|conftest\.py)|_tests?\.py$/,
  discovered: /(?:^|\/)test[^/]*$|_test\.py$/,
  scripts: /./,
  literals,
  blocks: 'indentation',
  declares: {
    suite: /\bclass +(?<name>\w+)/g,
    test: /\bdef +(?<name>test\w*)/g,
    // A skip in a `setUp` method applies to its whole class, so that method is not treated as a helper.
    helper: /\bdef +(?!set[uU]p)(?<name>\w+)/g,
  },
  classes: {
    abstract: /^class (?!Test|\w*(?:Mixin|Base))(?<name>\w+)(?:\((?:object)?\))?:/gm,
    bases: /\bclass +\w+\((?<names>[^()]{1,300})/g,
  },
  body: /:(?= *\n)|\): /,
  leading: {
    disabled: /@(?:\w+\.){0,2}skip\b|@(?:\w+\.){0,2}skip[iI]f\(True\b/g,
    conditional:
      /@(?:\w+\.){0,2}(?:skip[iI]f|skipUnless|xfail|expectedFailure)\b|@(?:\w+\.)?fixture\b(?=(?:(?!\bdef )[\s\S]){0,300}\bdef test)/g,
    table: /@(?:\w+\.){0,2}(?:parametrize|parameterized)\b/g,
  },
  enclosed: {
    disabled: /\b__test__ *= *False/g,
    conditional:
      /\b(?:pytest\.(?:skip|xfail|importorskip)|self\.skipTest)\(|\braise (?:unittest\.)?SkipTest|\bpytestmark *=[^=]{0,200}?\.(?:skip|skipif|xfail)\b|\bmarks *= *pytest\.mark\.(?:skip|xfail)|^(?:sys\.)?exit\(0?\)/gm,
    table: /\bfor \w/g,
  },
  assertion:
    /(?<![\w.])(?:assert\b *|(?:\w+\.){0,4}_?(?:assert\w+|(?:check|verify)_\w+)(?=\()|(?:pytest\.)?(?:raises|warns)(?=\()|(?:self|pytest)\.fail(?=\()|raise AssertionError)/g,
  failure: /^(?:raise |\w+\.fail|assert (?:False|0)\b|[\w.]*\.assert_)/,
  unreachable: /\bif (?:False|0):|\bwith (?:contextlib\.)?suppress\((?:AssertionError|Exception)\b/g,
  handlers: {
    tries: /\btry\b/g,
    header: /^[ \t]*except\b[^:]*:/,
    catches: /except *:|\b(?:AssertionError|Exception|BaseException)\b/,
    quiet:
      /^(?:pass|\.\.\.|return(?: None)?|" *"|(?:print|traceback\.print_exc|warnings\.warn|(?:self\.)?_?(?:log|logger|logging|LOG|LOGGER)\.(?:debug|info|warn|warning|error|exception))\()$/,
  },
};
