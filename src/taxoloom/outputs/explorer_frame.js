// The page's header and its tabs. The view lies in the address's fragment, so that Back and bookmarks work.

/** A tab is shown when the fragment has its `key`. `show` gets all that the fragment holds. */
function createTab(key, label, view, show = () => {}) {
  return { key, view, show, link: el("a", { href: `#${key}` }, label) };
}

/** `lead` stands before the title. */
function createFrame(host, lead) {
  const [title, subtitle] = [el("h1", { dir: "auto" }), el("p.hint")];
  const nav = el("nav.tabs", { "aria-label": "Views" });
  const main = el("main");
  let tabs = [];
  let shownAddress;
  host.classList.add("explorer");
  host.replaceChildren(el("header", null, lead, el("div.title", null, title, subtitle), nav, themeButton()), main);
  addEventListener("hashchange", () => location.hash !== shownAddress && show(location.hash));

  function show(address) {
    shownAddress = address;
    const asked = new URLSearchParams(address.slice(1));
    const current = tabs.find((tab) => asked.has(tab.key)) ?? tabs[0];
    for (const tab of tabs) {
      tab.view.hidden = tab !== current;
      tab.link.setAttribute("aria-current", tab === current && "page");
    }
    current?.show(asked);
  }

  return {
    main,
    refresh: () => show(shownAddress),
    name(heading, ...hint) {
      title.textContent = title.title = heading;
      subtitle.replaceChildren(...hint);
    },
    open(all) {
      tabs = all;
      nav.replaceChildren(...tabs.map(({ link }) => link));
      main.replaceChildren(...tabs.map(({ view }) => view));
      show(location.hash);
    },
    /** A view that is only passed through leaves no step for Back. */
    go(address, { passing = false } = {}) {
      show(address);
      if (passing) location.replace(address);
      else location.hash = address;
    },
  };
}

/** The theme follows the system's until this is pressed. */
function themeButton() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  function onclick() {
    const isDark = dataset.theme ? dataset.theme === "dark" : system.matches;
    dataset.theme = isDark ? "light" : "dark";
  }
  const label = "Switch between light and dark";
  return el("button.theme", { onclick, title: label, "aria-label": label });
}
