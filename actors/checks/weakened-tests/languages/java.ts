import type { Language } from '../language.js';
import { QUOTES, quoted, SLASH_COMMENTS } from '../literals.js';

const literals = [...SLASH_COMMENTS, quoted(/"""/, 'lines'), QUOTES];

export const java: Language = {
  files: /^(?=.*\.java$)(?:.*\/)?(?:(?:tests?|\w*Test)\/|Test)|(?:Tests?|TestCase|IT)\.java$/,
  discovered: /^(?!(?:.*\/)?src\/main\/)(?:(?:.*\/)?Test[^/]*|.*(?:Tests?|TestCase|IT)\.java)$/,
  scripts: /(?:^|\/)tests?\//,
  literals,
  blocks: 'brackets',
  declares: {
    suite: /(?<!\.)\bclass +(?<name>\w+)/g,
    helper:
      /(?<=[\w>\]] )(?<!\b(?:new|return|else|throw) |-> )(?!(?:if|for|while|switch|catch|try|synchronized)\b)(?<name>\w+)(?= ?\()/g,
  },
  classes: {
    abstract: /\babstract (?:(?:public|static) ){0,2}class (?!Abstract|\w*Base)(?<name>\w+)/g,
    bases: /\bextends\s+(?<names>[\w.]+)/g,
  },
  body: /\{/,
  leading: {
    test: /@(?:\w+\.){0,5}(?:Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|Property|Theory)\b/g,
    disabled:
      /@(?:\w+\.){0,5}(?:Disabled|Ignore)\b|@Test *\([^()]{0,200}\benabled *= *false|\bprivate (?=(?:(?:static|final) ){0,2}void \w+\()/g,
    conditional:
      /@(?:\w+\.){0,6}(?:Disabled|Enabled)(?:If|On|For|In)\w*|@Test *\([^()]{0,200}\bexpected(?:Exceptions)? *=[ {]*(?:\w+\.){0,3}(?:AssertionError|Throwable)\.class/g,
    table: /@ParameterizedTest\b/g,
  },
  enclosed: {
    conditional: /\bassume(?:True|False|That|NotNull)\(|\bAssumptions\.abort\(|\bnew SkipException\(/g,
    table: /\bfor *\(/g,
  },
  assertion: /\b(?:(?:assert|verify|check)[A-Z]\w*|verify|fail|expectThrows|andExpect)(?= ?\()|\bassert +/g,
  failure: /^(?:fail|assertTrue\(false\b|assert false)/,
  unreachable: /\bif *\(false\)\s*/g,
  handlers: {
    tries: /\btry\b/g,
    header: /^\s*catch\s*\([^()]*\)\s*\{/,
    catches: /\b(?:Throwable|Error|AssertionError|AssertionFailedError)\b/,
    quiet:
      /^(?:return|(?:\w+\.printStackTrace|System\.(?:out|err)\.print\w*|(?:log|logger|LOG|LOGGER)\.(?:trace|debug|info|warn|warning|error))\()$/,
  },
};
