"""How smooth a `report.html` is in Chromium.

    python -m benchmarks.report_in_browser RUN/report.html

Each action is timed from its input to the frame after it is drawn. Under 100 ms feels immediate.
"""

import shutil
import statistics
import sys
from pathlib import Path

_REPEATS = 20
_TIMED = """async ([action, turn]) => {
  const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const all = (selector) => [...document.querySelectorAll(selector)];
  const press = (label) => all("button").find((button) => button.textContent === label).click();
  const [search, tree] = [all("input")[0], all("[role=tree]")[0]];
  const type = (text) => ((search.value = text), search.dispatchEvent(new Event("input")));
  const names = all(".tree .name").map((name) => name.textContent).slice(1);
  const [prepare, act] = {
    search: [() => type(""), () => type(names[turn % names.length].slice(0, 1 + (turn % 3)))],
    expand: [() => (type(""), press("Close all")), () => press("Open all")],
    scroll: [() => {}, () => (tree.scrollTop = (tree.scrollHeight * (turn + 1)) / 25)],
    zoom: [() => all(".path button")[0].click(), () => all("button.tile").at(turn % all("button.tile").length).click()],
  }[action];
  prepare();
  await drawn();
  const began = performance.now();
  act();
  await drawn();
  return performance.now() - began;
}"""


def measure_report(file: Path) -> dict[str, float]:
    """The size in MB, the milliseconds until the first passage shows, and the median and worst of each action."""
    from playwright.sync_api import sync_playwright

    figures = {"megabytes": file.stat().st_size / 1e6}
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page = browser.new_context(offline=True).new_page()
        page.goto(file.resolve().as_uri(), wait_until="commit")
        shown = page.wait_for_function("() => document.querySelector('.passages li') && performance.now()")
        figures["open ms"] = shown.json_value()
        for action in ("search", "expand", "scroll", "zoom"):
            times = [page.evaluate(_TIMED, [action, turn]) for turn in range(_REPEATS)]
            figures |= {f"{action} median ms": statistics.median(times), f"{action} worst ms": max(times)}
    return figures


if __name__ == "__main__":
    for name, figure in measure_report(Path(sys.argv[1])).items():
        print(f"{name:20}{figure:8.1f}")
