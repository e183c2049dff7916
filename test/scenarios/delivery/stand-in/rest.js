import { HttpError } from './answers.js';
import { isSameLabel, requireFitting } from './issue.js';
import { Pull } from './pull.js';

const notFound = () => new HttpError(404, 'Not Found');

const userOf = (login) => login && { login, type: login.endsWith('[bot]') ? 'Bot' : 'User' };

const commentOf = ({ id, author, body, url }) => ({ id, user: userOf(author), body, html_url: url });

const isOpen = ({ state }) => state === 'OPEN';

function issueOf(issue, url) {
  const { hosted, blockers } = issue;
  const summary = { blocked_by: blockers.filter(isOpen).length, total_blocked_by: blockers.length };
  return {
    number: issue.number,
    state: isOpen(issue) ? 'open' : 'closed',
    title: issue.title,
    body: issue.body || null,
    user: userOf(issue.author),
    labels: issue.labels.map((name) => ({ name })),
    comments: issue.comments.length,
    updated_at: issue.updatedAt,
    repository_url: `${url.origin}/repos/${hosted.owner}/${hosted.renamedTo ?? hosted.name}`,
    ...(issue instanceof Pull && { pull_request: { html_url: issue.url } }),
    ...(hosted.hasDependencies && { issue_dependencies_summary: summary }),
  };
}

const remarkOf = (remark) => ({
  ...commentOf(remark),
  node_id: `PRRC_${remark.id}`,
  pull_request_review_id: remark.review.id,
  ...(remark.to && { in_reply_to_id: remark.to.id }),
  path: remark.file,
  subject_type: remark.line ? 'line' : 'file',
  line: remark.isOutdated ? null : (remark.line ?? 1),
  original_line: remark.line ?? 1,
  diff_hunk: remark.line ? `@@ -0,0 +${remark.line} @@` : '',
});

/** The page of a list that the request asks for. `wrap` puts it in the object that some lists come in. */
function paged(url, items, wrap = (page) => page) {
  const size = Math.min(Number(url.searchParams.get('per_page') ?? 30), 100);
  const page = Number(url.searchParams.get('page') ?? 1);
  const next = new URL(url);
  next.searchParams.set('page', page + 1);
  const headers = items.length > page * size ? { link: `<${next}>; rel="next"` } : {};
  return { headers, body: wrap(items.slice((page - 1) * size, page * size)) };
}

function numbered(hosted, number) {
  const found = hosted.numbered(number);
  if (found?.gone === 'deleted') throw new HttpError(410, 'This issue was deleted');
  if (!found || found.gone) throw notFound();
  return found;
}

function pullIn(hosted, number) {
  const found = numbered(hosted, number);
  if (found instanceof Pull) return found;
  throw notFound();
}

/** An App has no role, and its token here may write. */
export const mayPush = (hosted, login) => !['READ', 'TRIAGE'].includes(hosted.permissions[login]);

function requireMayChange({ hosted, login }, author) {
  if (author !== login && hosted.permissions[login] === 'READ')
    throw new HttpError(403, 'Must have admin rights to Repository.');
}

const legacyRoles = { ADMIN: 'admin', MAINTAIN: 'write', WRITE: 'write', TRIAGE: 'read', READ: 'read', NONE: 'none' };

/** Each call's name for `onRequest`, its method and path below the repository, and its answer. */
const routes = {
  Permission: [
    'GET collaborators/:/permission',
    ({ hosted, login }, user) => {
      if (!mayPush(hosted, login)) throw new HttpError(403, 'Must have push access to view collaborator permission.');
      const role = user.endsWith('[bot]') ? 'NONE' : hosted.permissions[user.toLowerCase()];
      if (!role) throw new HttpError(404, `${user} is not a user`);
      return { body: { permission: legacyRoles[role], role_name: role.toLowerCase() } };
    },
  ],
  Label: [
    'GET labels/:',
    ({ hosted }, given) => {
      const name = hosted.labels.find((each) => isSameLabel(each, given));
      if (!name) throw notFound();
      return { body: { name } };
    },
  ],
  ListIssues: [
    'GET issues',
    ({ hosted, url }) => {
      const wanted = url.searchParams.get('labels')?.split(',') ?? [];
      const hasLabels = ({ labels }) => wanted.every((one) => labels.some((each) => isSameLabel(each, one.trim())));
      const order = url.searchParams.get('direction') === 'asc' ? 1 : -1;
      const found = [...(hosted.hasIssues ? hosted.issues : []), ...hosted.pulls]
        .filter((each) => isOpen(each) && !each.gone && hasLabels(each))
        .sort((a, b) => order * (a.number - b.number));
      return paged(url, found, (page) => page.map((each) => issueOf(each, url)));
    },
  ],
  ListBlockers: [
    'GET issues/:/dependencies/blocked_by',
    ({ hosted, url }, number) => {
      if (!hosted.hasDependencies) throw notFound();
      return paged(url, numbered(hosted, number).blockers, (page) => page.map((each) => issueOf(each, url)));
    },
  ],
  UpdateIssue: [
    'PATCH issues/:',
    (call, number) => {
      const issue = numbered(call.hosted, number);
      requireMayChange(call, issue.author);
      if (call.given.state === 'closed') issue.close(call.login, call.given.state_reason);
      return { body: issueOf(issue, call.url) };
    },
  ],
  ListComments: [
    'GET issues/:/comments',
    ({ hosted, url }, number) => paged(url, numbered(hosted, number).comments.map(commentOf)),
  ],
  AddComment: [
    'POST issues/:/comments',
    ({ hosted, given, login }, number) => ({
      status: 201,
      body: commentOf(numbered(hosted, number).comment(given.body, login)),
    }),
  ],
  EditComment: [
    'PATCH issues/comments/:',
    (call, id) => {
      const isIt = (each) => each.id === Number(id);
      const issue = [...call.hosted.issues, ...call.hosted.pulls].find(({ comments }) => comments.some(isIt));
      if (!issue) throw notFound();
      const comment = issue.comments.find(isIt);
      requireMayChange(call, comment.author);
      requireFitting(call.given.body);
      comment.body = call.given.body;
      issue.touch();
      return { body: commentOf(comment) };
    },
  ],
  UpdatePull: [
    'PATCH pulls/:',
    (call, number) => {
      const pull = pullIn(call.hosted, number);
      requireMayChange(call, pull.author);
      if (call.given.base) pull.retarget(call.given.base);
      pull.edit({ ...call.given, by: call.login });
      return { body: { number: pull.number } };
    },
  ],
  ListReviews: [
    'GET pulls/:/reviews',
    ({ hosted, url }, number) => {
      const reviewOf = (each) => ({ ...commentOf(each), state: each.state, submitted_at: each.submittedAt });
      return paged(url, pullIn(hosted, number).reviews.map(reviewOf));
    },
  ],
  ListRemarks: [
    'GET pulls/:/comments',
    ({ hosted, url }, number) => {
      const submitted = pullIn(hosted, number).remarks.filter(({ review }) => review.state !== 'PENDING');
      return paged(url, submitted.map(remarkOf));
    },
  ],
  ListCheckRuns: [
    'GET commits/:/check-runs',
    ({ hosted, url }, commit) => {
      const runs = hosted.checksOn(commit).filter(({ name }) => name);
      return paged(url, runs, (page) => ({ check_runs: page.map(({ name }) => ({ name })) }));
    },
  ],
  ListStatuses: [
    'GET commits/:/status',
    ({ hosted, url }, commit) => {
      const statuses = hosted.checksOn(commit).filter(({ context }) => context);
      return paged(url, statuses, (page) => ({ statuses: page.map(({ context }) => ({ context })) }));
    },
  ],
  JobLog: [
    'GET actions/jobs/:/logs',
    ({ hosted, url }, id) => {
      const run = hosted.runs.find((each) => each.workflow && each.databaseId === Number(id));
      if (run?.hasExpired) throw new HttpError(410, 'Gone');
      if (run?.log === undefined) throw notFound();
      // GitHub sends the client on to a store of files.
      if (!url.searchParams.has('signed')) return { status: 302, headers: { location: `${url}?signed` }, text: '' };
      return { text: `\ufeff${run.log}` };
    },
  ],
  Branch: [
    'GET branches/:',
    ({ hosted }, branch) => {
      const contexts = branch === 'main' ? hosted.required.byProtection : [];
      return { body: { protection: { required_status_checks: { contexts } } } };
    },
  ],
  BranchRules: [
    'GET rules/branches/:',
    ({ hosted, url }, branch) => {
      const parameters = { required_status_checks: hosted.required.byRuleset.map((context) => ({ context })) };
      return paged(
        url,
        branch === 'main' ? [{ type: 'deletion' }, { type: 'required_status_checks', parameters }] : [],
      );
    },
  ],
};

/** The name of a REST call, and a function that carries it out. `path` is below the API's root. */
export function restCall(github, { method, path, ...call }) {
  const [, owner, repo, below] = /^\/repos\/([^/]+)\/([^/]+)\/(.+)$/.exec(path) ?? [];
  for (const [name, [route, answer]] of Object.entries(routes)) {
    const parts = new RegExp(`^${route.replaceAll(':', '([^/]+)')}$`).exec(`${method} ${below}`);
    if (!parts) continue;
    const carryOut = () => {
      const hosted = github.find(owner, repo);
      if (!hosted) throw notFound();
      if (!hosted.renamedTo || hosted.renamedTo === repo)
        return answer({ ...call, hosted }, ...parts.slice(1).map(decodeURIComponent));
      const location = call.url.href.replace(`/${owner}/${repo}/`, `/${owner}/${hosted.renamedTo}/`);
      return { status: method === 'GET' ? 301 : 307, headers: { location }, body: { message: 'Moved Permanently' } };
    };
    return { name, carryOut };
  }
  throw new HttpError(400, `The stand-in does not know this: ${method} ${path}`);
}
