import js from '@eslint/js';
import stylistic from '@stylistic/eslint-plugin';
import globals from 'globals';

// `npx eslint --fix FILE` lays a file out.
export default [
  { ignores: ['build*/'] },
  js.configs.recommended,
  stylistic.configs.customize({ semi: true, braceStyle: '1tbs', arrowParens: true, jsx: false }),
  {
    languageOptions: { globals: globals.browser },
    rules: {
      'eqeqeq': 'error',
      'no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
      'no-var': 'error',
      'prefer-const': 'error',
      'max-lines': ['error', 500],
      'max-lines-per-function': ['error', 90],
      '@stylistic/max-len': ['error', { code: 100, ignoreRegExpLiterals: true }],
      // Names come from traces, and must never be parsed as markup.
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({ property })),
      ],
    },
  },
  { files: ['tests/**', 'eslint.config.js'], languageOptions: { globals: globals.node } },
];
