/** Stands in for secretlint's profiler, which is always on, keeps every mark, and searches them all for each new one. */
export const secretLintProfiler = { mark() {} };
