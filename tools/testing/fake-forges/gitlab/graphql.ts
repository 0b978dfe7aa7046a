import { buildSchema, graphqlSync } from 'graphql';
import { connectionOf } from '../server';

/** The corner of GitLab's schema that leads to a note's editor. */
const schema = buildSchema(`
  type Query { project(fullPath: ID!): Project }
  type Project { mergeRequest(iid: String!): MergeRequest }
  type MergeRequest { notes(first: Int, after: String): NoteConnection! }
  type NoteConnection { pageInfo: PageInfo! nodes: [Note] }
  type PageInfo { hasNextPage: Boolean! endCursor: String }
  type Note { id: ID! lastEditedBy: UserCore }
  type UserCore { id: ID! }
`);

const noteNode = ({ id, thread, editor }) => ({
  id: `gid://gitlab/${thread ? 'DiffNote' : 'Note'}/${id}`,
  lastEditedBy: editor && { id: `gid://gitlab/User/${editor.id}` },
});

export function answerGraphql(forge, { token, body }) {
  const pullNode = (pull) =>
    pull && { notes: (args) => connectionOf(pull.comments, args, forge.maxPageSize, noteNode) };
  const projectNode = (repo) => repo && { mergeRequest: ({ iid }) => pullNode(repo.pulls.get(Number(iid))) };
  const rootValue = { project: ({ fullPath }) => projectNode(forge.visibleRepo(fullPath, token)) };
  const { data, errors } = graphqlSync({ schema, source: body.query, variableValues: body.variables, rootValue });
  if (errors) throw errors[0];
  return { json: { data } };
}
