// A list of any length that draws only the rows in sight. The rows are of one height, in rem.

function createList({ name, role, label, rowRem, render, onPick, onKey }) {
  const sheet = el("div.sheet", { role: "presentation" });
  const element = el(`div.list.${name}`, { role, "aria-label": label, tabindex: 0, onscroll: draw, onkeydown }, sheet);
  const rowHeight = () => rowRem * parseFloat(getComputedStyle(document.documentElement).fontSize);
  let rows = [];
  let active = -1;
  new ResizeObserver(draw).observe(element);

  function draw() {
    const height = rowHeight();
    const first = Math.max(0, Math.floor(element.scrollTop / height) - 8);
    const shown = rows.slice(first, first + Math.ceil(element.clientHeight / height) + 16).map((row, offset) => {
      const place = first + offset;
      const drawn = render(row);
      drawn.id = `${name}-${place}`;
      drawn.setAttribute("aria-selected", place === active);
      drawn.addEventListener("click", () => onPick(row, { chosen: true }));
      return styled(drawn, { top: `${place * rowRem}rem`, height: `${rowRem}rem` });
    });
    sheet.replaceChildren(...shown);
    if (shown[active - first]) element.setAttribute("aria-activedescendant", `${name}-${active}`);
    else element.removeAttribute("aria-activedescendant");
  }

  function onkeydown(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || !rows.length) return;
    const page = Math.floor(element.clientHeight / rowHeight());
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
    if (event.key in steps) onPick(rows[Math.max(0, Math.min(rows.length - 1, active + steps[event.key]))], {});
    else if (event.key === "Enter") onPick(rows[Math.max(0, active)], { chosen: true });
    else if (!onKey?.(event.key, rows[active])) return;
    event.preventDefault();
  }

  function show(newRows, place, { scroll = true } = {}) {
    [rows, active] = [newRows, place];
    sheet.style.height = `${rows.length * rowRem}rem`;
    if (scroll) {
      const top = Math.max(0, place) * rowHeight();
      element.scrollTop = Math.max(Math.min(element.scrollTop, top), top + rowHeight() - element.clientHeight);
    }
    draw();
  }

  return { element, show };
}
