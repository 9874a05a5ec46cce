"""Writing a run's taxonomy, or a taxonomy file, in another format."""

from os import PathLike
from pathlib import Path

from taxoloom.errors import UserError
from taxoloom.outputs.destination import destination
from taxoloom.outputs.formats import format_for
from taxoloom.outputs.markdown import to_markdown
from taxoloom.outputs.sheets import Sheet, write_csv
from taxoloom.outputs.source import Source, opened
from taxoloom.outputs.tables import assignment_sheet, node_sheet
from taxoloom.runs.naming import path_of_run
from taxoloom.runs.progress import Progress
from taxoloom.runs.telling import progress_from


def export(
    run: str | PathLike[str],
    format: str | None = None,
    out: str | Path | None = None,
    *,
    base: str | None = None,
    language: str | None = None,
    force: bool = False,
    progress: Progress | bool = True,
) -> Path:
    """Write a run, or a taxonomy file, to `out`. Without a `format`, the suffix of `out` gives it.

    For SKOS, `base` is the start of each concept's IRI, and `language` the tag of every label.
    Only with `force` is a file that holds something else replaced.
    """
    if out is None:
        raise UserError('Name the file to write, as in export(run, out="taxonomy.xlsx").')
    out, tell = Path(out).expanduser(), progress_from(progress).tell
    format = format_for(format, out)
    if (base or language) and format not in ("skos", "jsonld"):
        raise UserError(f"--base and --language are for skos and jsonld. Leave them out for {format}.")
    with opened(path_of_run(run)) as source, destination(out, source.inputs, force=force) as partial:
        if format == "assignments":
            write_csv(partial, assignment_sheet(source.finished_run()))
        elif format == "csv":
            write_csv(partial, node_sheet(source.root))
        elif format == "xlsx":
            from taxoloom.outputs.workbook import write_workbook

            write_workbook(partial, _sheets(source), tell)
        else:
            partial.write_bytes(_text(source, format, base, language).encode())
        if source.folder and not source.is_done:
            tell("This run is not done, so only its tree so far was exported.")
    return out


def _sheets(source: Source) -> list[Sheet]:
    if not source.is_done:
        return [node_sheet(source.root)]
    folder = source.finished_run()
    assignments = assignment_sheet(folder)
    # A whole document's quote would only repeat its passage.
    is_whole = folder.fact("config")["extract"] == "none"
    return [node_sheet(source.root), assignments.without("quote") if is_whole else assignments]


def _text(source: Source, format: str, base: str | None, language: str | None) -> str:
    if format == "json":
        return source.root.to_json()
    if format == "markdown":
        return to_markdown(source.root)
    if format == "graphml":
        from taxoloom.outputs.graphml import to_graphml

        return to_graphml(source.root)
    from taxoloom.outputs.skos import skos_graph, to_json_ld

    graph = skos_graph(source.root, base or source.default_base(), language, source.corpus_tag())
    return graph.serialize(format="turtle") if format == "skos" else to_json_ld(graph)
