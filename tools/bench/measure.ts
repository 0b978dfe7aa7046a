import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';

const SAMPLE_MS = 10;

/** Resident memory of a process and its descendants, in MB. It reads Linux's /proc, and is 0 elsewhere. */
export function treeMemory(pid) {
  try {
    const own = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
    // Between fork and exec a child shows all of its parent's pages.
    const started = children.filter((child) => commandOf(child) !== commandOf(pid));
    return started.reduce((sum, child) => sum + treeMemory(child), own);
  } catch {
    return 0;
  }
}

const commandOf = (pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8');

export async function measure(command, args, options) {
  const started = performance.now();
  const child = spawn(command, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  let megabytes = 0;
  const sampler = setInterval(() => (megabytes = Math.max(megabytes, treeMemory(child.pid))), SAMPLE_MS);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  clearInterval(sampler);
  if (code !== 0) throw new Error(`${command} exited with ${code}: ${stderr}`);
  return { started, seconds: (performance.now() - started) / 1000, megabytes, stdout };
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
