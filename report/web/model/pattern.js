// The patterns of analysis/pattern.h, which states the rules. tests/data/rule-cases.json tests both.

const WORD = '\\p{Alphabetic}\\p{Nd}_';
const BOUNDARY = `(?<=[${WORD}])(?![${WORD}])|(?<![${WORD}])(?=[${WORD}])`;

/** @type {Record<string, string | undefined>} */
const ESCAPES = { w: `[${WORD}]`, W: `[^${WORD}]`, b: `(?=${BOUNDARY})`, B: `(?!${BOUNDARY})` };

/** @type {Record<string, string | undefined>} */
const POSIX_CLASSES = {
  alnum: '\\p{Alphabetic}\\p{Nd}',
  alpha: '\\p{Alphabetic}',
  blank: ' \\t',
  cntrl: '\\p{Cc}',
  digit: '0-9',
  graph: '\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}',
  lower: '\\p{Lowercase}',
  print: '\\P{Cc}',
  punct: '\\p{P}\\p{S}',
  space: '\\s',
  upper: '\\p{Uppercase}',
  xdigit: '0-9A-Fa-f',
};

/** @param {string} text */
export function escapePattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** @returns {never} */
function refuse() {
  throw new SyntaxError('no regular expression');
}

/**
 * In POSIX, a set may hold named classes and start with "]", and a backslash in it is plain.
 * @param {string} members
 */
function setMembers(members) {
  return members.replace(/\[:(\w+):\]|\[[:.=]|[\\\]]/g, (found, name) =>
    found.length === 1 ? `\\${found}` : (POSIX_CLASSES[name] ?? refuse()),
  );
}

/** @param {string} pattern */
function toJavaScript(pattern) {
  const parts = /\\(.)|\[(\^?)(\]?(?:\[:\w+:\]|[^\]])*)\]|\{[\d,]+\}|\(\?:?|[[\]}]/gsu;
  return pattern.replace(parts, (part, escaped, negation, members) => {
    if (part === '(?' || part === '[' || members === '') return refuse();
    if (members) return `[${negation}${setMembers(members)}]`;
    if (!escaped) return part.length === 1 ? `\\${part}` : part;
    if ('dDsS'.includes(escaped)) return part;
    return ESCAPES[escaped] ?? (/[a-z\d]/i.test(escaped) ? refuse() : escapePattern(escaped));
  });
}

/**
 * @param {string} pattern
 * @param {boolean} anyCase
 * @returns {(text: string) => boolean}
 */
export function textMatcher(pattern, anyCase = false) {
  const flags = anyCase ? 'isu' : 'su';
  const asTyped = new RegExp(escapePattern(pattern), flags);
  try {
    const regex = new RegExp(toJavaScript(pattern), flags);
    return (text) => text !== '' && (asTyped.test(text) || regex.test(text));
  } catch {
    return (text) => asTyped.test(text);
  }
}

/**
 * A search in lower case finds any case.
 * @param {string} pattern
 */
export function searchMatcher(pattern) {
  return textMatcher(pattern, pattern === pattern.toLowerCase());
}

/**
 * @param {{name: string, short_name: string, library: string}} frame
 * @param {(text: string) => boolean} test
 */
export function frameMatches({ name, short_name, library }, test) {
  return test(name) || test(short_name) || test(library);
}
