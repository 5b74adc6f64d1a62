/** A text as numbers, one for each word. Case, punctuation, markup and line wrapping leave no trace. */
export interface Words {
  /** Never 0, which is free to separate texts. */
  hashes: Int32Array;
  /** Where each word begins in the text. */
  offsets: Int32Array;
}

const MARKUP =
  /\]\([^()\n]{0,500}\)|<\/?[a-zA-Z][^<>\n]{0,500}>|\[(?:\^[^\]\n]{1,50}|\d{1,3})\]|&(?:nbsp|amp|quot|[lr][sd]quo|[mn]dash);/g;

/** What `toWords` expects of sources and quotations alike. Lines stay where they are. */
export function plainText(text: string): string {
  return text
    .normalize('NFC')
    .replace(/[\uFB00-\uFB06\uFF01-\uFF5E]/g, (compatible) => compatible.normalize('NFKC'))
    .replace(MARKUP, (markup) => (markup.startsWith(']') ? '] ' : ' '));
}

const UNSEEN = 0;
const BREAK = -1;
const INVISIBLE = -2;
const HYPHEN = -3;
const SOFT_HYPHEN = -4;
/** For each UTF-16 unit, its lower-case unit if it belongs to a word, or else one of the kinds above. */
const UNITS = new Int32Array(0x10000);

function classify(code: number): number {
  const character = String.fromCharCode(code);
  if (character === '\u00AD') return SOFT_HYPHEN;
  if (/[-\u2010\u2011]/.test(character)) return HYPHEN;
  if (/\p{Default_Ignorable_Code_Point}/u.test(character)) return INVISIBLE;
  // Modifier apostrophes and raised footnote numbers are punctuation here, whatever Unicode calls them.
  if (/[\u02B9-\u02BF¹²³\u2070-\u2079]|[^\p{L}\p{M}\p{N}]/u.test(character)) return BREAK;
  return character.toUpperCase().length === 1 ? character.toUpperCase().toLowerCase().charCodeAt(0) : code;
}

/** Matches where a hyphen is inside a word, also one that was broken at the end of a line. */
const WORD_GOES_ON = /(?<=\p{L}.)(?:[ \t]*\r?\n[ \t>]*)?(?=\p{L})/uy;
const FNV_BASIS = 0x811c9dc5 | 0;
const FNV_PRIME = 0x01000193;

/** One pass with no string made, because the sources run to millions of words. */
export function toWords(text: string): Words {
  const hashes = new Int32Array((text.length >> 1) + 1);
  const offsets = new Int32Array(hashes.length);
  let count = 0;
  let hash = 0;
  let isInWord = false;
  for (let at = 0; at <= text.length; at++) {
    const code = at < text.length ? text.charCodeAt(at) : 0;
    let unit = UNITS[code] ?? BREAK;
    if (unit === UNSEEN) {
      unit = classify(code);
      UNITS[code] = unit;
    }
    if (unit > 0) {
      if (!isInWord) {
        offsets[count] = at;
        hash = FNV_BASIS;
        isInWord = true;
      }
      hash = Math.imul(hash ^ unit, FNV_PRIME);
    } else if (isInWord && unit !== INVISIBLE) {
      WORD_GOES_ON.lastIndex = at + 1;
      if (unit !== BREAK && WORD_GOES_ON.test(text)) {
        at = WORD_GOES_ON.lastIndex - 1;
        continue;
      }
      hashes[count++] = hash || 1;
      isInWord = false;
    }
  }
  return { hashes: hashes.slice(0, count), offsets: offsets.slice(0, count) };
}
