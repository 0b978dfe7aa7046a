import { appendFileSync } from 'node:fs';

export default {
  sinks: [{ name: 'file', write: (records) => appendFileSync('sink.json', JSON.stringify(records)) }],
};
