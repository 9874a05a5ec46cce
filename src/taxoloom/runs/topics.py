"""`topics.txt` in a run's folder: the enricher's leads, for a person to strike out or reword."""

import re
from pathlib import Path
from typing import Any

from taxoloom.errors import UserError
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.outline import write_for_person
from taxoloom.taxonomy.names import tidy
from taxoloom.textfiles import open_utf8

Lead = dict[str, Any]

_HELP = """\
# Each line below may become a node. Change this file and save it. Then, with this folder as DIR: taxoloom resume DIR
#   Strike out  Delete the line, or start it with #.
#   Reword      Change the words. A topic is words that the corpus uses together; a term names one category.
#   Add         Write a new line:  term: Its name
# The conceptualizer still rejects what names no category. Without a model, it can use terms but hardly any topic.

"""
_KIND = re.compile(r"(?i)(topic|term)\s*[:：]\s*")
_LONGEST_LINE = 2000


def topics_file(folder: RunFolder) -> Path:
    return folder.path / "topics.txt"


def offer_topics(folder: RunFolder, leads: list[Lead]) -> None:
    folder.set_facts(leads=leads)
    if not topics_file(folder).exists():
        write_for_person(topics_file(folder), _HELP + "".join(f"{_line(lead)}\n" for lead in leads))


def read_topics(folder: RunFolder) -> tuple[list[Lead], dict[str, list[str]]]:
    """The leads that stand, and the lines that were struck out and written in."""
    file, offered = topics_file(folder), folder.fact("leads")
    if not file.exists():
        return offered, {}
    by_line = {_line(lead): lead for lead in offered}
    kept: dict[str, Lead] = {}
    with open_utf8(file, "list of topics") as lines:
        for number, line in enumerate(map(tidy, lines), start=1):
            if line in by_line:
                kept[line] = by_line[line]
            elif line and not line.startswith("#"):
                if len(line) > _LONGEST_LINE or not (lead := _lead(line))["words"]:
                    raise UserError(
                        f"{file}, line {number}: a topic or term has 1 to {_LONGEST_LINE:,} characters. "
                        "Nothing was changed."
                    )
                kept[_line(lead)] = lead
    changes = {
        "struck_out": [line for line in by_line if line not in kept],
        "written_in": [line for line in kept if line not in by_line],
    }
    return (list(kept.values()), changes) if any(changes.values()) else (offered, {})


def _line(lead: Lead) -> str:
    return tidy(f"{'topic' if lead['origin'] == 'topic' else 'term'}: {', '.join(lead['words'])}")


def _lead(line: str) -> Lead:
    kind = _KIND.match(line)
    text = line[kind.end() :] if kind else line
    if kind and kind[1].casefold() == "topic":
        return {"origin": "topic", "words": re.findall(r"[^\s,，、]+", text)}
    return {"origin": "ontology", "words": [text] if text else []}
