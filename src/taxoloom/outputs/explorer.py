"""The explorer's script and style, for any page that mounts it. `explorer.js` says what it needs from that page."""

from importlib.resources import files

_PARTS = ("words", "dom", "frame", "search", "list", "tree", "treemap", "passages", "evidence", "pages")


def asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def explorer_script() -> str:
    """One script that defines `mountExplorer`, and the parts from which the service's pages put together more tabs."""
    return "\n".join([*(asset(f"explorer_{part}.js") for part in _PARTS), asset("explorer.js")])


def explorer_style() -> str:
    return asset("explorer.css")
