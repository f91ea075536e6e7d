// For `make lint`, which finds these packages where scripts/deps has put them.
const css = require('@eslint/css').default;
const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  { files: ['**/*.js', 'scripts/*.cjs'], ...js.configs.recommended },
  {
    files: ['libjitdump/**/*.js'],
    languageOptions: { sourceType: 'script', globals: globals.browser },
  },
  { files: ['tools/**/*.js'], languageOptions: { globals: globals.browser } },
  {
    files: ['{tests,docs}/**/*.js', 'scripts/*.cjs'],
    languageOptions: { sourceType: 'commonjs', globals: { ...globals.node, gc: 'readonly' } },
  },
  // Some of their functions run in the browser.
  { files: ['tests/e2e/{page,support}/*.js', 'tests/bench/*.js'], languageOptions: { globals: globals.browser } },
  { files: ['**/*.css'], language: 'css/css', ...css.configs.recommended },
];
