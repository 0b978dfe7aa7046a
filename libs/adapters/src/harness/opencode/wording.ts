import type { ToolDefinition } from '@pragent/domain';
import type { Export } from './export';

// The review's prompts name pragent's tools. These say what stands in for them.

export const toolsSection = (tools: readonly string[], { diffs }: Export): string => `# Your tools in this run

They are ${tools.join(', ')}, whatever other names were given above. The working directory holds the repository as the \
change leaves it, without symbolic links, binary files, ignore lists, and instructions or settings for agents. In place \
of read_diff, and to see what a file held before, read ${diffs}/PATH.diff, where PATH is the changed file's path. In \
your answer, give paths from the repository's root.`;

export const answerRule = ({ name }: ToolDefinition): string =>
  `There is no ${name} tool in this run. In its place, end your last message with one fenced json block that holds its arguments.`;

export const answerSection = (form: ToolDefinition): string => `# How to answer in this run

${answerRule(form)} They follow this JSON Schema:

${JSON.stringify(form.parameters)}`;

export const RESUME = 'The connection to the provider failed. Go on from where you were.';
