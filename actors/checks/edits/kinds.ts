// What a file is to the checks, as far as its path tells. `reach.ts` finds the rest from the checks' commands.

const anyOf = (...sources: string[]) => new RegExp(sources.join('|'));
const named = (names: string) => `(^|/)(${names.trim().split(/\s+/).join('|')})$`;
const below = (folders: string) => `(^|/)(${folders.trim().split(/\s+/).join('|')})/`;

const thirdParty = anyOf(below(String.raw`node_modules vendor third_party site-packages \.?venv`));
const fixture = anyOf(below('_*fixtures?_* test[-_]?data __mocks__ __(file_|image_)?snapshots__'));

const test = anyOf(
  fixture.source,
  below(String.raw`_*tests?_* [\w.]+[-_.][tT]ests? test[-_]?(helpers?|utils?|cases|support) test-d e2e cypress golden`),
  String.raw`^((?!(src|lib|app|docs?)/)[^/]+/){0,2}(specs?|snapshots)/(?!.*\.md$)`,
  String.raw`[._](tests?|spec|cy|test-d)\.(?!md$|txt$)\w+$`,
  // Among the sources, `ab-test.js` and `test-mode.js` are the product.
  String.raw`^(?!(.*/)?(src|lib|app)/)(.*-(tests?|spec)|(.*/)?tests?[-_][^/]*)\.(?!md$|txt$|ya?ml$|json$)\w+$`,
  String.raw`(Tests?|TestCase|IT|Spec)\.(java|kt|scala|groovy|cs|php|swift)$`,
  String.raw`\.(snap|snapshot|golden|expected|ambr|bats|feature|t)$`,
  named(
    String.raw`tests?([-_](utils?|helpers?))?\.(?!md$|txt$|ya?ml$|json$)\w+ test_[^/]*\.py (expected|golden)([-_][^/.]*)?(\.(txt|out|jsonl?|csv|html|xml))?`,
  ),
);

const setting = anyOf(
  named(String.raw`
    (jest|vitest|playwright|cypress|ava|karma|wdio|stryker|web-test-runner)\.(config|conf|workspace|projects)(\.\w+)+
    (jest|vitest|mocha|tests?)[.-](setup|teardown|preset)(\.\w+)+ setup-?[tT]ests\.\w+ (jasmine|nyc\.config)\.\w+
    \.(mocha|nyc|c8|tap|borp|eslint|prettier|stylelint|oxlint|jshint|swc|babel)(rc)?(\.\w+)? \.(eslint|prettier|stylelint)ignore
    (eslint|prettier|stylelint|xo|babel|knip)\.config\.\w+ biome\.jsonc? knip\.jsonc? [jt]sconfig[^/]*\.json turbo\.jsonc? bunfig\.toml
    conftest\.py \.?pytest\.(ini|toml) noxfile\.py \.coveragerc \.flake8 \.?mypy\.ini \.?ruff\.toml \.?pylintrc pyrightconfig\.json
    \.golangci\.\w+ staticcheck\.conf \.?(clippy|rustfmt)\.toml nextest\.toml \.cargo/config(\.toml)?
    \.rspec \.rubocop[^/]*\.yml phpunit\.xml(\.dist)? phpstan[^/]*\.neon(\.dist)? \.shellcheckrc \.markdownlint[^/]*
    checkstyle[^/]*\.xml junit-platform\.properties testng\.xml \.mvn/maven\.config`),
  // Python would load one of these in place of the runner, or before it.
  String.raw`^(src/)?((site|user)customize|pytest|unittest|mypy|ruff|flake8|coverage)(\.py$|/__(init|main)__\.py$)`,
);

export const hookSetting = anyOf(
  below(String.raw`\.husky \.?git-?hooks \.lefthook`),
  named(String.raw`
    \.?lefthook[^/]*\.(ya?ml|toml|jsonc?) \.pre-commit-config\.ya?ml \.gitlint \.?simple-git-hooks\.\w+
    \.(lintstaged|commitlint)rc(\.\w+)? (lint-staged|commitlint)\.config\.\w+`),
);

const workflow = anyOf(
  String.raw`^\.(github|gitea|forgejo)/(workflows|actions)/`,
  String.raw`^\.(circleci|buildkite|woodpecker|gitlab/ci)/`,
  String.raw`^(\.(gitlab-ci|travis|drone|woodpecker|cirrus)|\.?(azure-pipelines|appveyor)|bitbucket-pipelines)\.ya?ml$`,
  '^Jenkinsfile$',
);

/** A `stand-in` may take the place of the product, or of its types, while the checks run. */
export type Kind = 'test' | 'script' | 'setting' | 'workflow' | 'stand-in';

export const isFixture = (path: string) => fixture.test(path);
export const isMakefile = (path: string) => /makefile$|\.mk$/i.test(path);
export const isThirdParty = (path: string) => thirdParty.test(path) && !isFixture(path);

export function kindByName(path: string): Kind | undefined {
  if (workflow.test(path)) return 'workflow';
  if (isFixture(path)) return 'test';
  if (setting.test(path) || hookSetting.test(path)) return 'setting';
  return test.test(path) ? 'test' : undefined;
}

export const isProductPlace = (path: string) => /(^|\/)(src|lib|app|cmd|pkg|internal|dist|build)(\/|$)/.test(path);

export const isToolPlace = (path: string) =>
  !isProductPlace(path) && /(^|\/)(\.?(scripts?|ci|tools?|tooling)|hack|\.github|checks?|dev)\//.test(path);

/** Whether the last part of a path sounds like a check, such as `verify.sh`, `run-tests` or `checks/*.sh`. */
export const soundsLikeCheck = (path: string) =>
  !isProductPlace(path) &&
  /(^|[/._-])(checks?|(run|self|unit)?tests?|verify|lint|ci|smoke|e2e|specs?|repro|assert\w*|expect\w*|acceptance|gate)([._-][^/]*)?(\/[^/]*\*.*)?$/i.test(
    path,
  );

/** Matches in a command up to a test runner's own arguments. It has no group. */
export const testRunner =
  /[ /](?:jest|vitest(?: run)?|_?mocha|ava|tape?|bats|rspec|phpunit|pytest|unittest(?: discover)?|node --test|(?:go|cargo|mvnw?|gradlew?|deno|playwright|dotnet|mix) test)(?= |$)/;

/** Among the tests, a file such as `run.js` or `test.sh` starts the others. */
export const runsOthers = (path: string) =>
  /(^|\/)((run|all|main|index|runner)([-_][^/]*)?\.\w+|tests?\.(ba)?sh)$/.test(path);
