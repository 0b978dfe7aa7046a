/** Lets Jest import a Markdown file as a string, as the bundler does. */
export default {
  process: (text) => ({ code: `module.exports = ${JSON.stringify(text)};` }),
};
