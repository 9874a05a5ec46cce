// Keeps the chosen theme from one page to the next. It runs before anything is drawn.
{
  const root = document.documentElement;
  if (localStorage.theme) root.dataset.theme = localStorage.theme;
  new MutationObserver(() => (localStorage.theme = root.dataset.theme)).observe(root, {
    attributeFilter: ["data-theme"],
  });
}
