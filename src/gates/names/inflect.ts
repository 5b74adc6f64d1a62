/** One way to write a name. A slip counts in the stem; in the ending it is more likely another word. */
export interface Form {
  text: string;
  stemLength: number;
}

const ADJECTIVE_ENDINGS = 'i iego iemu im ich imi a iej ą ie'.split(' ');
const HARD_ADJECTIVE_ENDINGS = 'ego emu ym ych ymi ej'.split(' ');
const MASCULINE_ENDINGS = 'a u owi em iem ie i y owie ów om ami ach owa owej ową owo'.split(' ');
const FEMININE_ENDINGS = 'y i ę ą o u e ie om ami ach owie ów'.split(' ');
const NEUTER_ENDINGS = 'a u em iem ie y i ę ą owi'.split(' ');
const PLURAL_ENDINGS = 'om ami ach ów a u em'.split(' ');

/** How a Polish stem ends in the locative: Warszawa, Warszawie, but Praga, Pradze. */
const SOFTENED: [RegExp, string][] = [
  [/st$/, 'ście'],
  [/sł$/, 'śle'],
  [/zd$/, 'ździe'],
  [/ch$/, 'sze'],
  [/t$/, 'cie'],
  [/d$/, 'dzie'],
  [/r$/, 'rze'],
  [/ł$/, 'le'],
  [/k$/, 'ce'],
  [/g$/, 'dze'],
];

/** How the stem of a name without an ending changes before one: Kraków, Krakowa; Marek, Marka. */
const BEFORE_AN_ENDING: [RegExp, string][] = [
  [/ó(?=[^aeiouy]{1,2}$)/, 'o'],
  [/ą(?=[^aeiouy]{1,2}$)/, 'ę'],
  [/(?<=..)i?e(?=[cklłnńrw]$)/, ''],
  [/nie(?=[ck]$)/, 'ń'],
  [/sie(?=[ck]$)/, 'ś'],
  [/cie(?=[ck]$)/, 'ć'],
  [/zie(?=[ck]$)/, 'ź'],
];
const SOFT_CONSONANTS: Record<string, string> = { ń: 'n', ś: 's', ć: 'c', ź: 'z' };

function attach(stem: string, endings: string[]): Form[] {
  const possible = endings.filter((ending) => !(stem.endsWith('i') && ending.startsWith('y')));
  return possible.map((ending) => ({ text: stem + ending, stemLength: stem.length }));
}

function locative(stem: string): Form[] {
  const [pattern, ending] = SOFTENED.find(([each]) => each.test(stem)) ?? [];
  return pattern && ending ? attach(stem.replace(pattern, ''), [ending]) : [];
}

/** Surnames such as Wiśniewski have few and unmistakable forms, so every letter of them counts. */
function adjectiveForms(stem: string): Form[] {
  const plural = stem.replace(/sk$/, 'scy').replace(/ck$/, 'ccy').replace(/zk$/, 'zcy');
  const forms = [plural, ...ADJECTIVE_ENDINGS.map((ending) => stem + ending)];
  return forms.map((text) => ({ text, stemLength: text.length }));
}

function consonantForms(name: string): Form[] {
  const changed = BEFORE_AN_ENDING.map(([pattern, change]) => name.replace(pattern, change));
  // A changed stem comes first, so that it is the one suggested.
  return [...changed.filter((stem) => stem !== name), name].flatMap((stem) => {
    const hard = SOFT_CONSONANTS[stem.slice(-1)];
    if (hard) return attach(stem.slice(0, -1) + hard, 'i ia iu iowi iem ią ie iowie iów iom iami iach'.split(' '));
    const plural = stem === name ? attach(stem, ['e']) : [];
    return [...attach(stem, MASCULINE_ENDINGS), ...plural, ...locative(stem)];
  });
}

function polishForms(name: string): Form[] {
  const stem = name.slice(0, -1);
  if (/(?:s|c|dz)k[ia]$/.test(name)) {
    // Polska and Agnieszka look like such surnames but decline as nouns.
    const asNoun = name.endsWith('a') ? [...attach(stem, ['ę', 'o']), ...locative(stem)] : [];
    return [...adjectiveForms(stem), ...asNoun];
  }
  if (name.endsWith('a')) {
    const shortened = /(?:[aeiouy]j|[cnsz]i)$/.test(stem) ? attach(stem.slice(0, -1), ['i']) : [];
    return [...attach(stem, [...FEMININE_ENDINGS, 'ej']), ...locative(stem), ...shortened];
  }
  if (name.endsWith('o')) return [...attach(stem, NEUTER_ENDINGS), ...locative(stem)];
  if (/[eiy]$/.test(name)) {
    const bare = /(?:ic|yc|an)[ey]$/.test(name) && name.length > 6 ? [''] : [];
    return [
      ...attach(stem, [...PLURAL_ENDINGS, ...HARD_ADJECTIVE_ENDINGS, ...bare]),
      ...attach(name, ['ego', 'emu', 'm', 'a', 'em', 'owi']),
    ];
  }
  return consonantForms(name);
}

/** The Polish cases and the English plural of a name in lower case, itself first. Some are never used. */
export function formsOf(name: string): Form[] {
  const listed = { text: name, stemLength: name.length };
  if (name.length < 3) return [listed];
  return [listed, ...polishForms(name), ...attach(name, [/(?:[sxz]|[cs]h)$/.test(name) ? 'es' : 's'])];
}
