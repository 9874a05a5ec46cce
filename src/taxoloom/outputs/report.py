"""`report.html`: the explorer and a run's data in one file, which can reach nothing outside itself."""

import base64
import gzip
import hashlib

from pydantic_core import to_json

from taxoloom.outputs.explorer import asset, explorer_script, explorer_style
from taxoloom.runs.folder import RunFolder, replacing

# Larger trees get fewer passages and edits to a node, so that the file stays small enough to send.
_PASSAGES, _FEWEST_PASSAGES = 20_000, 3
_EDITS, _FEWEST_EDITS = 100_000, 10


def write_report(folder: RunFolder) -> None:
    from jinja2 import Template

    from taxoloom.outputs.report_index import MentionIndex
    from taxoloom.outputs.report_view import MOST_PASSAGES, RunView

    view = RunView(folder, MentionIndex(folder))
    nodes = len(view.tree.nodes)
    passages = min(MOST_PASSAGES, max(_FEWEST_PASSAGES, _PASSAGES // nodes))
    details = view.details(folder, passages, max(_FEWEST_EDITS, _EDITS // nodes))
    script, style = explorer_script() + asset("report.js"), explorer_style()
    page = Template(asset("report_page.html"), autoescape=True).render(
        title=view.outline.root.name,
        script=script,
        script_hash=_hash_for_policy(script),
        style=style,
        style_hash=_hash_for_policy(style),
        # Without a "<", no text can end its script element.
        outline=view.outline.model_dump_json(exclude={"version", "snapshots"}).replace("<", "\\u003c"),
        details=base64.b64encode(gzip.compress(to_json(details), compresslevel=3, mtime=0)).decode(),
    )
    with replacing(folder.report_file) as partial:
        partial.write_bytes(page.encode())


def _hash_for_policy(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
