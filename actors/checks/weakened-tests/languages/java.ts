import type { Language } from '../language.js';
import { blockComment, HASH_COMMENT, QUOTES, quoted, SLASH_COMMENTS } from '../literals.js';

const literals = [...SLASH_COMMENTS, quoted(/"""/, 'lines'), QUOTES];
const XML = [blockComment(/<!--/, '-->')];
const MAVEN_FLAGS =
  /-D(?:(?:skipTests|skipITs|maven\.test\.skip|maven\.test\.failure\.ignore)\b(?!=false)|(?:test|groups|excludedGroups)=\S+)|--fail-never/g;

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
  runners: [
    { command: /\bmvnw?(?= .*\b(?:test|verify|install|package)\b)/, narrows: MAVEN_FLAGS },
    {
      command: /\bgradlew?(?= .*\b(?:test|check|build)\b)/,
      narrows: /(?<!\S)(?:(?:-x|--exclude-task) \S*[tT]est|--tests \S+|--dry-run)/g,
    },
  ],
  settings: [
    {
      files: /(?:^|\/)pom\.xml$/,
      literals: XML,
      switches: /<(?:skipTests|skipITs|testFailureIgnore|maven\.test\.(?:skip|failure\.ignore))>\s*true/g,
    },
    {
      files: /(?:^|\/)pom\.xml$/,
      literals: XML,
      section: /maven-(?:surefire|failsafe)-plugin[\s\S]*?(?:<\/plugin>|$)/g,
      excludes: /<(?:exclude|excludedGroups|groups|test)>/g,
      selects: /<include>/g,
      switches: /<skip(?:Exec)?>\s*true|<phase>none/g,
    },
    { files: /(?:^|\/)\.mvn\/maven\.config$/, literals: [HASH_COMMENT], switches: MAVEN_FLAGS },
    {
      files: /(?:^|\/)build\.gradle(?:\.kts)?$/,
      literals,
      section:
        /\b[tT]est(?:["'>)]|::class|\.configure\w*){0,4} *\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\}){0,4000}|\btest\.\w.*|\bexcludedTaskNames\b.*/g,
      excludes:
        /\b(?:exclude(?:TestsMatching|Tags|Categories|Groups)?|include(?:TestsMatching|Tags|Categories|Groups))\b/g,
      selects: /\binclude\b/g,
      switches: /\b(?:(?:isE|e)nabled *=? *false|ignoreFailures *=? *true|onlyIf\b|excludedTaskNames\b)/g,
      needs: { was: /\buseJUnitPlatform\b/, stays: /\buse(?:JUnit\w+|TestNG)\b/ },
    },
  ],
};
