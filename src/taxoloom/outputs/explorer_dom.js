// Making elements. Strings only ever become text nodes or attribute values, so no text can turn into markup.

function el(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

function styled(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
  return element;
}

/** Text from the corpus or a model, in its own language and direction. */
const quoted = (context, selector, ...children) => el(selector, { lang: context.language, dir: "auto" }, ...children);

const originDot = (origin, supported = true) =>
  el(supported ? "span.dot" : "span.dot.hollow", { "data-origin": origin, "aria-hidden": true });

const pinMark = () => el("span.pin", { role: "img", "aria-label": PINNED[0], title: PINNED[1] });

const section = (title, hint, ...body) =>
  el("section", null, el("h3", null, title), hint && el("p.hint", null, hint), ...body);

/** Fills a list a page at a time, behind a button. With `fetchFrom`, the items are only the first of `total`. */
function paged(list, items, size, render, { fetchFrom, total = items.length } = {}) {
  const more = el("button.more", { onclick });
  let fetching;
  async function onclick() {
    if (fetching) return;
    try {
      if (list.children.length === items.length) items = [...items, ...(await (fetching = fetchFrom(items.length)))];
      showMore(true);
    } catch (error) {
      more.textContent = `${error.message} Try again`;
    }
    fetching = null;
  }
  function showMore(byHand) {
    const from = list.children.length;
    const page = items.slice(from, from + (byHand ? Math.max(4 * size, from) : size));
    list.append(...page.map((item, offset) => render(item, from + offset)));
    more.textContent = `Show more (${number(total - list.children.length)} left)`;
    more.hidden = list.children.length >= total;
    if (byHand && more.hidden) {
      list.children[from].tabIndex = -1;
      list.children[from].focus({ preventScroll: true });
    }
  }
  showMore(false);
  return [list, more];
}

/** Fills an element once its content arrives, or says why it did not. */
function awaited(element, promise) {
  promise.then(
    (children) => element.replaceChildren(...children.filter(Boolean)),
    (error) => element.replaceChildren(el("p.notice", { role: "alert" }, `This could not be read: ${error.message}`)),
  );
  return element;
}
