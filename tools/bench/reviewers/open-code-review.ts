import { delimiter, dirname } from 'node:path';
import { provideProgram } from '../../services/programs.mjs';
import { measureAgainst } from '../measure';
import { SEARCH } from '../workloads';

/** The most that its prompt allows, and so the fewest runs. */
const FILES_PER_GROUP = 10;

const calling = (name, args) => ({ calls: [{ name, args }] });
const isReview = ({ tools }) => tools.includes('code_comment');
const pathsIn = (prompt) => [...prompt.matchAll(/^<file path="(.*)">$/gm)].map(([, path]) => path);

function groupsOf(prompt) {
  const files = [...prompt.matchAll(/^\[(\d+)\] /gm)].map(([, index]) => Number(index));
  return Array.from({ length: Math.ceil(files.length / FILES_PER_GROUP) }, (_, group) => ({
    label: `group ${group}`,
    files: files.slice(group * FILES_PER_GROUP, (group + 1) * FILES_PER_GROUP),
  }));
}

/** One read, one grep and one finding for each group. The second round over a group finds nothing more. */
function instantModel() {
  const commented = new Set();
  return (request) => {
    const { system, prompt, tools, step } = request;
    if (system.includes('file grouping')) return { text: JSON.stringify(groupsOf(prompt)) };
    if (tools.includes('approve_all_comments')) return calling('approve_all_comments', {});
    if (!isReview(request)) return { text: 'Summary: A change.\nIssues\n(none)' };

    const [path] = pathsIn(prompt);
    if (commented.has(path)) return calling('task_done', { state: 'DONE' });
    if (step === 1) return calling('file_read', { file_path: path });
    if (step === 2) return calling('code_search', { search_text: SEARCH });
    commented.add(path);
    const [, code] = /^[+-](?![+-])(.*\S.*)$/m.exec(prompt) ?? [];
    const comment = { path, content: 'From the benchmark.', existing_code: code, category: 'bug', severity: 'low' };
    return calling('code_comment', { comments: [comment] });
  };
}

export async function openCodeReview({ repo, base, head }, home) {
  const [ocr, git] = await Promise.all(['ocr', 'git'].map(provideProgram));
  const filesIn = (request) => (isReview(request) ? pathsIn(request.prompt) : []);
  return measureAgainst(instantModel(), filesIn, ({ url }) => ({
    command: ocr,
    args: ['review', '--from', base, '--to', head, '--format=json'],
    cwd: repo,
    env: {
      HOME: home,
      PATH: [dirname(git), process.env.PATH].join(delimiter),
      OCR_NO_UPDATE: '1',
      OCR_LLM_URL: `${url}/v1`,
      OCR_LLM_TOKEN: 'unused',
      OCR_LLM_MODEL: 'scripted-model',
      OCR_LLM_PROTOCOL: 'openai',
    },
  }));
}
