import type { Redactor } from '@pragent/domain';
import { pino, stdTimeFunctions, type Logger } from 'pino';

export type Log = Logger;

/** JSON lines. Messages are fixed, and the fields that hold the details are redacted. */
export const createLog = (stream: NodeJS.WritableStream, redactor: Redactor): Log =>
  pino(
    {
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }), log: (fields) => redactor.deep(fields) },
    },
    stream,
  );
