"""`taxoloom edit`"""

from pathlib import Path
from typing import Annotated

import typer

from taxoloom.cli.options import Folder
from taxoloom.errors import UserError
from taxoloom.terminal import put, say

_FIELDS = {
    "rename": ("node", "name"),
    "define": ("node", "definition"),
    "move": ("node", "parent"),
    "merge": ("node", "into"),
    "add": ("parent", "name"),
    "remove": ("node",),
    "pin": ("node",),
    "unpin": ("node",),
}
_FORMS = {
    **{verb: " ".join(fields).upper() for verb, fields in _FIELDS.items()},
    "discard": "NODE [TYPE ...]",
    "move-types": "NODE TO TYPE [TYPE ...]",
    "split": "NODE [HOW_MANY | NAME NAME ...]",
    "apply": "[FILE]",
    "undo": "[HOW_MANY]",
}


def edit(
    folder: Folder,
    words: Annotated[list[str] | None, typer.Argument(metavar="[CHANGE]", show_default=False)] = None,
    definition: Annotated[str | None, typer.Option(metavar="TEXT", help="With add or rename.")] = None,
) -> None:
    """Change a run's tree. Without a change, write an outline to change in a text editor.

    \b
    rename NODE NAME        move NODE PARENT     split NODE [HOW_MANY | NAME NAME ...]
    define NODE DEFINITION  merge NODE INTO      pin NODE, unpin NODE
    add PARENT NAME         remove NODE          undo [HOW_MANY]
    discard NODE [TYPE ...]      throw out a node, or raw types at it, with their mentions
    move-types NODE TO TYPE ...  move raw types from one node to another
    apply [FILE]                 make the changes of the outline

    A node is its id, its name, or its path, as in "War > Sieges". The top is "root".
    """
    from taxoloom.api import edit as api

    if not words:
        file, aside = api.outline(folder)
        if aside:
            say(f"The outline had changes, but of an older tree. It is kept as {aside}")
        put(str(file))
        say(f"Change that file in a text editor, then: taxoloom edit {folder} apply")
        return
    verb, *rest = words
    if definition is not None and verb not in ("add", "rename"):
        raise UserError("--definition goes with add or rename.")
    match verb, rest:
        case "apply", [] | [_]:
            edited = api.edit(folder, Path(rest[0]) if rest else folder / "outline.txt")
        case "undo", [] | [_] if all(word.isdecimal() and int(word) for word in rest):
            edited = api.edit(folder, undo=int(rest[0]) if rest else 1)
        case "split", [node, *parts]:
            how = int(parts[0]) if len(parts) == 1 and parts[0].isdecimal() else parts or 2
            edited = api.edit(folder, [{"op": "split", "node": node, "parts": how}])
        case "discard", [node, *types]:
            edited = api.edit(folder, [{"op": "discard", "node": node, "types": types or None}])
        case "move-types", [node, to, *types] if types:
            edited = api.edit(folder, [{"op": "move_types", "node": node, "types": types, "to": to}])
        case _ if verb in _FIELDS and len(rest) == len(_FIELDS[verb]):
            change = {"op": "rename" if verb == "define" else verb, **dict(zip(_FIELDS[verb], rest, strict=True))}
            edited = api.edit(folder, [change | ({} if definition is None else {"definition": definition})])
        case _ if verb in _FORMS:
            raise UserError(f"Write: taxoloom edit DIR {verb} {_FORMS[verb]}. Put quotes around a name with spaces.")
        case _:
            raise UserError(f"There is no change {verb!r}. The changes are: {', '.join(_FORMS)}.")
    for summary in edited.summaries:
        put(summary)
    if not edited.summaries:
        say("That changes nothing.")
    elif verb != "undo":
        say(f"Take it back with: taxoloom edit {folder} undo")
