// A search finds whole words. A * stands for any letters, and quotes join a phrase.

const LETTER = "[\\p{L}\\p{N}\\p{M}]";
// These scripts put no spaces between words.
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]/u;

// A sentence must hold every term. `found` is quicker than `whole`, since it leaves outer stars out.
function searchTerms(query, keepsCapitals = false) {
  const flags = keepsCapitals ? "u" : "iu";
  const found = query.normalize().replace(/[“”„]/g, '"').matchAll(/"([^"]+)"?|[^\s"]+/g);
  const terms = [...found].map(([whole, phrase]) => (phrase ?? whole).trim());
  return terms.filter((term) => /[^*\s]/.test(term)).map((term) => {
    const inner = term.split("*").filter(Boolean).map(literalPattern).join(`${LETTER}*`);
    const hasEdge = (character) => /[\p{L}\p{N}]/u.test(character) && !UNSPACED.test(character);
    const star = (character) => (character === "*" ? `${LETTER}*` : "");
    const start = hasEdge(term[0]) ? `(?<!${LETTER})` : "";
    const end = hasEdge(term.at(-1)) ? `(?!${LETTER})` : "";
    return {
      found: new RegExp(start + inner + end, flags),
      whole: new RegExp(star(term[0]) + start + inner + end + star(term.at(-1)), `g${flags}`),
    };
  });
}

function literalPattern(text) {
  const escaped = text.replace(/[\\^$.+?()[\]{}|/]/g, "\\$&");
  return escaped.replace(/['’]/g, "['’]").replace(/\s+/g, "\\s+");
}

function holdsTerms(text, terms) {
  return terms.every((term) => term.found.test(text));
}

function spansOfTerms(text, terms) {
  const matches = terms.flatMap((term) => [...text.matchAll(term.whole)]);
  return matches.map((match) => [match.index, match.index + match[0].length]);
}
