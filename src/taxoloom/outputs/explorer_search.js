// Finding categories, whatever the case, accents, width or Chinese script.

function createSearch(nodes, simplified) {
  const fold = (text) =>
    text
      .normalize("NFKD")
      .toUpperCase()
      .toLowerCase()
      .replace(/[\u0300-\u036f]/g, "")
      .replaceAll("ς", "σ")
      .replace(/\p{Script=Han}/gu, (character) => simplified[character] ?? character);
  let index;

  /** The matching nodes, best first. Each has `why`, the text that matched, unless that was its name. */
  function find(query) {
    index ??= nodes.map((node) => ({
      node,
      name: fold(node.name),
      types: node.types.map(([label]) => fold(label)),
      definition: fold(node.definition),
    }));
    const words = wordsOf(query);
    const matches = (text) => words.every((word) => text.includes(word));
    const found = [];
    for (const { node, name, types, definition } of index) {
      const type = types.findIndex(matches);
      if (matches(name)) found.push({ node, rank: name === words.join(" ") ? 0 : 1 });
      else if (type >= 0) found.push({ node, rank: 2, why: node.types[type][0] });
      else if (matches(definition)) found.push({ node, rank: 3, why: node.definition });
    }
    return found.sort((a, b) => a.rank - b.rank || b.node.count - a.node.count);
  }

  /** The text with its first match marked, and at most `lead` characters before that. */
  function marked(text, query, lead = Infinity, marker = "mark") {
    const [word] = wordsOf(query);
    const characters = [...text];
    const folded = characters.map(fold);
    const at = word ? folded.join("").indexOf(word) : -1;
    if (at < 0) return [text];
    const owners = folded.flatMap((piece, place) => Array(piece.length).fill(place));
    const [start, end] = [owners[at], owners[at + word.length - 1] + 1];
    const before = (start > lead ? "…" : "") + characters.slice(Math.max(0, start - lead), start).join("");
    return [before, el(marker, null, characters.slice(start, end).join("")), characters.slice(end).join("")];
  }

  const wordsOf = (query) => fold(query).split(/\s+/).filter(Boolean);
  return { find, marked };
}
