'use strict';
const js = require('./build/node_modules/@eslint/js');
const globals = require('./build/node_modules/globals');

const textAsMarkup = 'Text from a trace must stay text: use textContent or append.';

module.exports = [
  js.configs.recommended,
  {
    rules: {
      'eqeqeq': 'error',
      'no-eval': 'error',
      'no-implied-eval': 'error',
      'no-nested-ternary': 'error',
      'no-new-func': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {
    files: ['src/write/page/*.js', 'src/fleet/page/*.js'],
    languageOptions: { sourceType: 'script', globals: globals.browser },
    rules: {
      // The scripts are joined into one scope. TypeScript sees them together, and finds the undefined names.
      'no-undef': 'off',
      'no-unused-vars': ['error', { vars: 'local' }],
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map(property => ({ property, message: textAsMarkup })),
        { object: 'document', property: 'write', message: textAsMarkup },
      ],
    },
  },
  {
    files: ['tests/browser/*.js'],
    languageOptions: { sourceType: 'commonjs', globals: { ...globals.node, requestAnimationFrame: 'readonly' } },
  },
];
