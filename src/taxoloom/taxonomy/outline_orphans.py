"""Telling the children of a deleted outline line from lines that were moved on purpose."""

from collections.abc import Iterator, Mapping

from taxoloom.taxonomy.outline_file import Line, LineError, Outline


def find_orphans(outline: Outline, written: Outline) -> dict[Line, str]:
    """Lines that were left as they stood when their parent's line was deleted, each with that parent's id.

    They now seem to lie under the line above, their host, which nobody meant.
    """
    now, was = ({line.id: line for line in each.lines} for each in (outline, written))
    shifts = {id_: now[id_].indent - was[id_].indent for id_ in now.keys() & was.keys()}
    last_own: dict[tuple[Line | None, int], int] = {}
    families: dict[Line, dict[Line | None, list[Line]]] = {}
    for line in outline.lines:
        if line.id in was and (parent := was[line.id].parent):
            if parent.id not in now:
                families.setdefault(parent, {}).setdefault(line.parent, []).append(line)
            elif now[parent.id] is line.parent:
                last_own[line.parent, line.indent] = line.number
    orphans: dict[Line, str] = {}
    for gone, hosts in families.items():
        branch = next((above.id for above in _ancestors(gone) if above.id in now), "")
        for host, held in hosts.items():
            # One that stands among its host's own lines was put there.
            if not (lines := [line for line in held if line.number > last_own.get((host, line.indent), 0)]):
                continue
            if _stood_above(host, gone, written, now):
                # They can have been indented, but only along with their host and their branch.
                shift = shifts[host.id] if host else 0
                orphans |= {line: gone.id for line in lines if shifts[line.id] == shift == shifts.get(branch, shift)}
            # To move a whole family within its branch gives the same text as to move the lines around it.
            elif len(hosts) == 1 and shifts[lines[0].id] == shifts.get(branch, 0) and host and _is_kin(host, gone, was):
                doubt = f"“{gone.name}” is deleted, and its “{lines[0].name}” may lie under “{host.name}” by chance"
                advice = (
                    f"Put its children right under its parent, or keep its line with “into {host.id}” in the brackets"
                )
                raise LineError(lines[0].number, f"{doubt}. {advice}")
    return orphans


def _ancestors(line: Line) -> Iterator[Line]:
    while line.parent:
        yield (line := line.parent)


def _stood_above(host: Line | None, gone: Line, written: Outline, now: Mapping[str, Line]) -> bool:
    """Whether `host` was the nearest line above `gone` that could take its lines, but for siblings that moved out."""
    for old in reversed(written.lines[: written.lines.index(gone)]):
        if not (line := now.get(old.id)) or old.indent > gone.indent:
            continue
        if line is host or old.indent < gone.indent or (host and line.parent is host.parent):
            return line is host
    return host is None


def _is_kin(host: Line, gone: Line, was: Mapping[str, Line]) -> bool:
    """Whether it was a sibling of `gone`, or is still the child of one."""
    if not (old := was.get(host.id)):
        return False
    if old.parent and host.parent and old.parent.id == host.parent.id and old.indent > gone.indent:
        old = old.parent
    return old.parent is gone.parent
