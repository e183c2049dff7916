// Linear as a plan's source. It needs LINEAR_API_KEY, and takes the open issues with the label "ashore":
//
//   source:
//     command: node linear-source.js list
//     report: node linear-source.js report
//
// Whoever can edit such an issue in your workspace instructs the agent.

import { json } from 'node:stream/consumers';

const { LINEAR_API_KEY, LINEAR_API_URL = 'https://api.linear.app/graphql', LINEAR_LABEL = 'ashore' } = process.env;
const over = ['completed', 'canceled'];

/** Any failure ends the program, so that ashore never takes half a list for the whole. */
async function ask(query, variables) {
  const headers = { authorization: LINEAR_API_KEY ?? '', 'content-type': 'application/json' };
  const response = await fetch(LINEAR_API_URL, { method: 'POST', headers, body: JSON.stringify({ query, variables }) });
  const { data, errors } = await response.json();
  if (!response.ok || errors) throw new Error(`Linear answered ${response.status}: ${errors?.[0]?.message}`);
  return data;
}

const listing = `query Listing($filter: IssueFilter, $after: String) {
  issues(filter: $filter, first: 50, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { identifier title description inverseRelations { nodes { type issue { identifier state { type } } } } }
  }
}`;

async function list() {
  const filter = { labels: { name: { eq: LINEAR_LABEL } }, state: { type: { nin: over } } };
  const tasks = [];
  for (let page = { hasNextPage: true }; page.hasNextPage; ) {
    const { issues } = await ask(listing, { filter, after: page.endCursor });
    page = issues.pageInfo;
    for (const { identifier, title, description, inverseRelations } of issues.nodes) {
      const blocking = inverseRelations.nodes.filter(
        ({ type, issue }) => type === 'blocks' && !over.includes(issue.state.type),
      );
      const needs = blocking.map(({ issue }) => issue.identifier);
      tasks.push({ id: identifier, title, prompt: `${title}\n\n${description ?? ''}`, needs });
    }
  }
  console.log(JSON.stringify({ tasks }));
}

const standing = `query Standing($id: String!, $key: String!) {
  issue(id: $id) {
    id
    comments(filter: { body: { contains: $key } }) { nodes { id } }
    team { states(filter: { type: { eq: "completed" } }) { nodes { id } } }
  }
}`;
const comment = 'mutation Comment($input: CommentCreateInput!) { commentCreate(input: $input) { success } }';
const update =
  'mutation Update($id: String!, $input: IssueUpdateInput!) { issueUpdate(id: $id, input: $input) { success } }';

async function report() {
  const { event, task, key, message, remedy, url } = await json(process.stdin);
  const { issue } = await ask(standing, { id: task, key });
  // After a crash ashore may report an event again, with the same key.
  if (issue.comments.nodes.length === 0) {
    const details = [message, remedy]
      .filter(Boolean)
      .join('\n')
      .replace(/^(?=.)/gm, '    ');
    const body = [`ashore: ${event} (${key})`, url, details].filter(Boolean).join('\n\n');
    await ask(comment, { input: { issueId: issue.id, body } });
  }
  if (event === 'delivered') await ask(update, { id: issue.id, input: { stateId: issue.team.states.nodes[0].id } });
}

await (process.argv[2] === 'report' ? report() : list()).catch(({ message }) => {
  console.error(message);
  process.exitCode = 1;
});
