import { commandsPage, type HelpOf } from './commands-page';
import { configPage } from './config-page';
import { jsonSchemas } from './json-schemas';
import { resultPage } from './result-page';

/** The generated pages, by path. */
export const pages = (helpOf: HelpOf): Record<string, string> => ({
  'docs/reference/commands.md': commandsPage(helpOf),
  'docs/reference/config.md': configPage(),
  'docs/reference/result.md': resultPage(jsonSchemas()['result.schema.json']),
});
