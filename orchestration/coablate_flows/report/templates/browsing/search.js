// A search finds whole words, in any case. A * stands for any letters, and quotes join a phrase.

const LETTER = "[\\p{L}\\p{N}\\p{M}]";
// These scripts put no spaces between words.
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]/u;

// A sentence must hold every term. The quick pattern only spares most sentences the exact one.
function searchTerms(query) {
  const found = query.normalize().replace(/[“”„]/g, '"').matchAll(/"([^"]+)"?|[^\s"]+/g);
  const terms = [...found].map(([whole, phrase]) => (phrase ?? whole).trim());
  return terms.filter((term) => /[^*\s]/.test(term)).map((term) => {
    const pieces = term.split(/\*+/).map(literalPattern);
    const hasEdge = (character) => /[\p{L}\p{N}*]/u.test(character) && !UNSPACED.test(character);
    const start = hasEdge(term[0]) ? `(?<!${LETTER})` : "";
    const end = hasEdge(term.at(-1)) ? `(?!${LETTER})` : "";
    return {
      quick: new RegExp(pieces.reduce((a, b) => (b.length > a.length ? b : a)), "iu"),
      exact: new RegExp(start + pieces.join(`${LETTER}*`) + end, "giu"),
    };
  });
}

function literalPattern(text) {
  const escaped = text.replace(/[\\^$.+?()[\]{}|/]/g, "\\$&");
  return escaped.replace(/['’]/g, "['’]").replace(/\s+/g, "\\s+");
}

function holdsTerms(text, terms) {
  return terms.every((term) => term.quick.test(text) && text.search(term.exact) >= 0);
}

function spansOfTerms(text, terms) {
  const matches = terms.flatMap((term) => [...text.matchAll(term.exact)]);
  return matches.map((match) => [match.index, match.index + match[0].length]);
}
