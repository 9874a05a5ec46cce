"""`report.html`: the explorer and a run's data in one file, which can reach nothing outside itself."""

import base64
import gzip
import hashlib
import json

from taxoloom.outputs.explorer import asset, explorer_script, explorer_style
from taxoloom.outputs.report_data import report_data
from taxoloom.runs.folder import RunFolder, replacing


def write_report(folder: RunFolder) -> None:
    from jinja2 import Template

    data = report_data(folder)
    script, style = explorer_script() + asset("report.js"), explorer_style()
    details = _json({"details": data.details, "passages": data.passages}).encode()
    page = Template(asset("report_page.html"), autoescape=True).render(
        title=data.outline["root"]["name"],
        script=script,
        script_hash=_hash_for_policy(script),
        style=style,
        style_hash=_hash_for_policy(style),
        # Without a "<", no text can end its script element.
        outline=_json(data.outline).replace("<", "\\u003c"),
        details=base64.b64encode(gzip.compress(details, compresslevel=6, mtime=0)).decode(),
    )
    with replacing(folder.report_file) as partial:
        partial.write_bytes(page.encode())


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _hash_for_policy(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
