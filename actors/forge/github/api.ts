import { z } from 'zod';
import { Refusal } from '../../../plan/refusal.js';
import { jsonIn } from '../../files.js';
import { Expiring } from '../expiring.js';
import type { Address } from './address.js';
import { Gh } from './gh.js';

export function parseAnswer<Value>(schema: z.ZodType<Value>, printed: string): Value {
  const { success, data, error } = schema.safeParse(jsonIn(printed));
  if (success) return data;
  const message = `GitHub's answer is not as expected: ${z.prettifyError(error).slice(0, 500)}`;
  throw new Refusal('environment', message, 'See that the address is that of a GitHub server: gh repo view');
}

/** One page of a GraphQL connection. */
export const pageOf = <Node>(node: z.ZodType<Node>) =>
  z.object({ nodes: z.array(node), pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() }) });
type Page<Node> = z.infer<ReturnType<typeof pageOf<Node>>>;

export const pageInfo = 'pageInfo { hasNextPage endCursor }';

const repository = z.object({
  id: z.string(),
  name: z.string(),
  owner: z.object({ login: z.string() }),
  isInOrganization: z.boolean(),
  isArchived: z.boolean(),
  hasIssuesEnabled: z.boolean(),
  /** Null for an App's token. */
  viewerPermission: z.string().nullable(),
  mergeCommitAllowed: z.boolean(),
  squashMergeAllowed: z.boolean(),
  rebaseMergeAllowed: z.boolean(),
});
export type Repository = z.infer<typeof repository>;

const repositoryQuery = `query RepositoryInfo($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) {
    id name owner { login } isInOrganization isArchived hasIssuesEnabled viewerPermission
    mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed
  }
}`;

/**
 * GitHub's REST and GraphQL APIs. Values go to gh on its standard input, since it would read `@file` and fill in
 * `{owner}` in a field. For that reason too, whatever is put in a `path` must be encoded.
 */
export class Api extends Gh {
  readonly #repositories = new Expiring<Repository>(3_600_000);

  /** A REST path below the repository. */
  pathOf(path: string): string {
    const { owner, name } = this.address;
    return `repos/${owner}/${name}/${path}`;
  }

  async get<Value>(path: string, schema: z.ZodType<Value>): Promise<Value> {
    return parseAnswer(schema, await this.api([this.pathOf(path)]));
  }

  /** What `filter` picks from every page. Releases of gh differ in how they join pages, but not in what jq prints. */
  async list<Item>(path: string, item: z.ZodType<Item>, filter = '.[]'): Promise<Item[]> {
    const paged = `${this.pathOf(path)}${path.includes('?') ? '&' : '?'}per_page=100`;
    const lines = (await this.api(['--paginate', `--jq=${filter} | tojson`, paged])).split('\n');
    return lines.filter(Boolean).map((line) => parseAnswer(item, line));
  }

  /** Goes by the repository's present name. GitHub redirects from an earlier one, and gh cannot send a body twice. */
  async write(method: 'POST' | 'PATCH', path: string, body: object): Promise<void> {
    const { owner, name } = await this.repository();
    const args = [`--method=${method}`, '--input=-', `repos/${owner.login}/${name}/${path}`];
    await this.api(args, { input: JSON.stringify(body) });
  }

  /** gh fails if the reply has any error, so a partial answer is never returned. */
  async graphql<Value>(query: string, variables: object, schema: z.ZodType<Value>): Promise<Value> {
    const printed = await this.api(['--input=-', 'graphql'], { input: JSON.stringify({ query, variables }) });
    return parseAnswer(z.object({ data: schema }), printed).data;
  }

  /** For a query of `repository(owner: $owner, name: $name)`. `schema` is that of the repository. */
  async query<Value>(query: string, variables: object, schema: z.ZodType<Value>): Promise<Value> {
    const { owner, name } = this.address;
    return (await this.graphql(query, { owner, name, ...variables }, z.object({ repository: schema }))).repository;
  }

  /** The nodes of every page of such a query, which takes `$after`. */
  async queryAll<Node>(query: string, variables: object, schema: z.ZodType<Page<Node> | undefined>): Promise<Node[]> {
    const nodes: Node[] = [];
    let after: string | null | undefined;
    do {
      const page: Page<Node> | undefined = await this.query(query, { ...variables, after }, schema);
      nodes.push(...(page?.nodes ?? []));
      after = page?.pageInfo.hasNextPage ? page.pageInfo.endCursor : undefined;
    } while (after);
    return nodes;
  }

  /** May be an hour old, which will do for a repository's id and name. */
  repository({ owner, name }: Address = this.address): Promise<Repository> {
    return this.#repositories.get(`${owner}/${name}`, () => this.query(repositoryQuery, { owner, name }, repository));
  }

  freshRepository(address: Address = this.address): Promise<Repository> {
    this.#repositories.forget(`${address.owner}/${address.name}`);
    return this.repository(address);
  }
}
