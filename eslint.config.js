import js from '@eslint/js';
import globals from 'globals';

// Layout is Prettier's job: `npx prettier --write FILE`.
export default [
  { ignores: ['build*/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: 'error',
      'no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
      'no-var': 'error',
      'prefer-const': 'error',
      'max-lines': ['error', 500],
      'max-lines-per-function': ['error', 90],
      // Names come from traces, and must never be parsed as markup.
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({ property })),
      ],
    },
  },
  { files: ['tests/**', 'eslint.config.js'], languageOptions: { globals: globals.node } },
];
