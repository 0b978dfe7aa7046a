import * as z from 'zod';

export const PAGE_INFO = 'pageInfo { hasNextPage endCursor }';

export interface GraphqlPage<Node> {
  readonly nodes: readonly Node[];
  readonly pageInfo: { readonly hasNextPage: boolean; readonly endCursor: string | null };
}

export const pageOf = <Node>(node: z.ZodType<Node>): z.ZodType<GraphqlPage<Node>> =>
  z.object({
    nodes: z.array(node),
    pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  });

export async function withLaterPages<Node>(
  first: GraphqlPage<Node>,
  read: (after: string | null) => Promise<GraphqlPage<Node>>,
): Promise<Node[]> {
  const nodes = [...first.nodes];
  for (let page = first; page.pageInfo.hasNextPage;) {
    page = await read(page.pageInfo.endCursor);
    nodes.push(...page.nodes);
  }
  return nodes;
}
