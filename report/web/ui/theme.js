// Light and dark. The colours themselves are the custom properties of theme.css.

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

/**
 * Applies a theme, and returns the one now in force.
 * @param {string} choice "light", "dark", or anything else to follow the system
 */
export function applyTheme(choice) {
  const dark = choice === 'dark' || (choice !== 'light' && systemIsDark.matches);
  const theme = dark ? 'dark' : 'light';
  const { dataset } = document.documentElement;
  if (dataset.theme !== theme) dataset.theme = theme;
  return theme;
}

export function currentTheme() {
  return document.documentElement.dataset.theme ?? 'light';
}

/** @param {() => void} listener */
export function watchSystemTheme(listener) {
  systemIsDark.addEventListener('change', listener);
}

/**
 * A custom property's value, for a canvas, which cannot refer to one.
 * @param {string} name without its dashes
 */
export function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
