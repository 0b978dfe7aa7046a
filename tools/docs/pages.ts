import { configPage } from './config-page';
import { jsonSchemas } from './json-schemas';
import { resultPage } from './result-page';

/** The generated pages, by path. */
export const pages = (): Record<string, string> => ({
  'docs/result.md': resultPage(jsonSchemas()['result.schema.json']),
  'docs/config-reference.md': configPage(),
});
