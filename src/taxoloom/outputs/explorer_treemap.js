// The overview: two levels of the tree as boxes, with areas in proportion to their counts.

const HEADING = 26;
const SMALLEST_AREA = 500;

function createTreemap(context) {
  const map = el("div.map", { role: "group", "aria-label": "Overview of the categories, by size" });
  const caption = el("p.hint");
  let selected = context.root;
  new ResizeObserver(draw).observe(map);

  function draw() {
    const top = pathTo(selected).findLast((node) => node.children.some((child) => child.count)) ?? context.root;
    const hadFocus = map.contains(document.activeElement);
    map.replaceChildren(...tiles(top, { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight }, true));
    if (hadFocus) (map.querySelector("[aria-current]") ?? map.querySelector("button"))?.focus();
    const empty = top.children.filter((child) => !child.count).length;
    caption.textContent =
      `Larger boxes hold more ${context.run.unit}s. Pick one to zoom in, a name above to zoom out.` +
      (empty ? ` Not drawn: ${categories(empty)} with no evidence.` : "");
  }

  function tiles(parent, frame, isOuter) {
    return squarified(shares(parent, frame), frame).flatMap(({ node, label, count, ...box }) => {
      const name = node?.name ?? label;
      const nests = isOuter && node?.children.some((child) => child.count) && box.width > 70 && box.height > 70;
      const title = `${name}: ${counted(count, context.run.unit)}`;
      const attributes = node && {
        "data-origin": node.origin,
        "aria-label": title,
        "aria-current": node === selected || null,
        tabindex: isOuter ? 0 : -1,
        onclick: () => context.go(node),
      };
      const tile = el(
        `${node ? "button" : "div"}.tile.${nests ? "group" : "plain"}`,
        { title, ...attributes },
        box.width > 30 && box.height > 24 && quoted(context, "span.name", name),
        (nests || (box.width > 36 && box.height > 46)) && el("span.count", null, number(count)),
      );
      const gap = isOuter ? 4 : 2;
      const [width, height] = [Math.max(1, box.width - gap), Math.max(1, box.height - gap)];
      styled(tile, { left: `${box.x}px`, top: `${box.y}px`, width: `${width}px`, height: `${height}px` });
      tile.style.setProperty("--lines", Math.max(1, Math.floor((height - 26) / 17)));
      const inside = { x: box.x + 4, y: box.y + HEADING, width: width - 6, height: height - HEADING - 2 };
      return nests ? [tile, ...tiles(node, inside, false)] : [tile];
    });
  }

  /** The parts of a node, largest first. Those too small to see go together. */
  function shares(parent, { width, height }) {
    const children = parent.children.filter((child) => child.count);
    const small = children.filter((child) => (child.count / parent.count) * width * height < SMALLEST_AREA);
    const lumped = new Set(small.length > 1 ? small : []);
    const total = (nodes) => nodes.reduce((sum, node) => sum + node.count, 0);
    const parts = [
      ...children.filter((child) => !lumped.has(child)).map((node) => ({ node, count: node.count })),
      { label: `${number(lumped.size)} smaller`, count: total([...lumped]) },
      { label: "the rest", count: parent.count - total(children) },
    ];
    return parts.filter((part) => part.count).sort((a, b) => b.count - a.count);
  }

  function select(node) {
    selected = node;
    draw();
  }

  return { element: el("div.overview", { hidden: context.root.count ? null : "" }, map, caption), select };
}

/** Lays the parts out in strips along the shorter side, each as long as that makes its boxes squarer. */
function squarified(parts, { x, y, width, height }) {
  const boxes = [];
  let left = parts.reduce((sum, part) => sum + part.count, 0);
  while (boxes.length < parts.length && width > 0 && height > 0) {
    const [first, upright] = [boxes.length, width >= height];
    const [side, span] = upright ? [height, width] : [width, height];
    const worstRatio = (last, sum) => {
      const ratios = [first, last].map((place) => ((parts[place].count / sum) * side) / ((sum / left) * span));
      return Math.max(ratios[0], 1 / ratios[1]);
    };
    let [last, sum] = [first, parts[first].count];
    while (parts[last + 1] && worstRatio(last + 1, sum + parts[last + 1].count) <= worstRatio(last, sum)) {
      sum += parts[++last].count;
    }
    const thickness = (sum / left) * span;
    let along = 0;
    for (const part of parts.slice(first, last + 1)) {
      const length = (part.count / sum) * side;
      if (upright) boxes.push({ ...part, x, y: y + along, width: thickness, height: length });
      else boxes.push({ ...part, x: x + along, y, width: length, height: thickness });
      along += length;
    }
    if (upright) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
    left -= sum;
  }
  return boxes;
}
