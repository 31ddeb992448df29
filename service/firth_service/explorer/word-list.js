// Lists of words in one text box. As in CSV, double quotes protect a word that contains a comma.

const ITEM_PATTERN = /\s*"((?:[^"]|"")+)"\s*(?=[,，、]|$)|[^,，、]+/g;

export function splitWords(text = "") {
  const items = [...text.matchAll(ITEM_PATTERN)].map(([item, quoted]) => quoted?.replaceAll('""', '"') ?? item.trim());
  return items.filter(Boolean);
}

export function joinWords(words) {
  return words.map((word) => (/^"|[,，、]/.test(word) ? `"${word.replaceAll('"', '""')}"` : word)).join(", ");
}
