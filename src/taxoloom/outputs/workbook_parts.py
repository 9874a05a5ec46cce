"""The fixed XML of a workbook (ECMA-376): its list of parts, its styles, and the top of a sheet."""

from collections.abc import Sequence

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_MEDIA = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_DEEPEST_INDENT = 15

TEXT, NUMBER, HEADING, NUMBER_HEADING = 1, 2, 3, 4
"""Places in the list of styles. The indented ones follow."""


def indented(depth: int) -> int:
    return NUMBER_HEADING + 1 + min(depth, _DEEPEST_INDENT)


def sheet_name(number: int) -> str:
    return f"xl/worksheets/sheet{number}.xml"


def sheet_start(extent: str, widths: Sequence[int], outline_levels: int) -> str:
    """The first row and the first column stay in view, and a branch folds up into the row above it."""
    columns = (f'<col min="{n}" max="{n}" width="{width}" customWidth="1"/>' for n, width in enumerate(widths, 1))
    return (
        f'<worksheet xmlns="{_MAIN}"><sheetPr><outlinePr summaryBelow="0"/></sheetPr><dimension ref="{extent}"/>'
        '<sheetViews><sheetView workbookViewId="0">'
        '<pane xSplit="1" ySplit="1" topLeftCell="B2" activePane="bottomRight" state="frozen"/>'
        "</sheetView></sheetViews>"
        f'<sheetFormatPr defaultRowHeight="15" outlineLevelRow="{outline_levels}"/>'
        f"<cols>{''.join(columns)}</cols><sheetData>"
    )


def package(titles: Sequence[str]) -> dict[str, str]:
    """Every part but the sheets."""
    inner = [("worksheet", sheet_name(n)) for n in range(1, len(titles) + 1)] + [("styles", "xl/styles.xml")]
    kinds = (
        f'<Override PartName="/{name}" ContentType="{_MEDIA}.{kind}+xml"/>'
        for kind, name in [("sheet.main", "xl/workbook.xml"), *inner]
    )
    sheets = (f'<sheet name="{title}" sheetId="{n}" r:id="rId{n}"/>' for n, title in enumerate(titles, 1))
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{"".join(kinds)}</Types>',
        "_rels/.rels": _links([("officeDocument", "xl/workbook.xml")]),
        "xl/_rels/workbook.xml.rels": _links([(kind, name.removeprefix("xl/")) for kind, name in inner]),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}">'
        f"<bookViews><workbookView/></bookViews><sheets>{''.join(sheets)}</sheets></workbook>",
        "xl/styles.xml": _styles(),
    }


def _links(targets: Sequence[tuple[str, str]]) -> str:
    links = (
        f'<Relationship Id="rId{n}" Type="{_LINKS}/{kind}" Target="{name}"/>'
        for n, (kind, name) in enumerate(targets, 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(links)}</Relationships>'


def _styles() -> str:
    def style(*, bold: bool = False, fill: int = 0, side: str = "left", indent: int = 0) -> str:
        # With quotePrefix, "=A1" and "007" stay text even when the cell is edited.
        return (
            f'<xf numFmtId="0" fontId="{int(bold)}" fillId="{fill}" borderId="0" xfId="0" '
            f'quotePrefix="{int(side == "left")}" applyFont="1" applyFill="1" applyAlignment="1">'
            f'<alignment horizontal="{side}" indent="{indent}"/></xf>'
        )

    plain = '<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'
    styles = [plain, style(), style(side="right", indent=2)]
    styles += [style(bold=True, fill=2), style(bold=True, fill=2, side="right", indent=2)]
    styles += [style(bold=depth < 2, indent=depth) for depth in range(_DEEPEST_INDENT + 1)]
    font = '<sz val="11"/><name val="Calibri"/>'
    return (
        f'<styleSheet xmlns="{_MAIN}"><fonts count="2"><font>{font}</font><font><b/>{font}</font></fonts>'
        '<fills count="3"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/>'
        '</fill><fill><patternFill patternType="solid"><fgColor rgb="FFE7E6E6"/></patternFill></fill></fills>'
        '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
        f'<cellStyleXfs count="1">{plain}</cellStyleXfs><cellXfs count="{len(styles)}">{"".join(styles)}</cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
    )
