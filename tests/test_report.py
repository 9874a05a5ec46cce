import pytest
from playwright.sync_api import expect

import taxoloom
from taxoloom.corpus.document import Document
from taxoloom.errors import UserError
from taxoloom.outputs.report_index import MentionIndex
from taxoloom.outputs.report_view import RunView, Sieve
from taxoloom.runs.evidence import Gap, Mention, RawType
from taxoloom.runs.folder import RunFolder
from taxoloom.taxonomy.edits import Add, Assign, Rename
from taxoloom.taxonomy.tree import ROOT
from tests.browser import chromium
from tests.made_runs import DOCUMENTS, HOSTILE, MODELS, build_run, chronicle, many_leaves


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return chronicle(tmp_path_factory.mktemp("run"), subject=HOSTILE)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a report offline. Any error on the page, or request for anything else, fails the test."""
    context = browser.new_context(offline=True)
    faults = []

    def visit(file, view=""):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(file.as_uri()) or faults.append(request.url))
        page.goto(f"{file.as_uri()}#{view}")
        expect(page.locator("h1")).to_be_visible()
        return page

    yield visit
    context.close()
    assert faults == []


def rows(page):
    return page.get_by_role("treeitem").locator(".name")


def test_the_same_run_gives_the_same_bytes(tmp_path, report):
    assert chronicle(tmp_path, subject=HOSTILE).read_bytes() == report.read_bytes()


def test_the_sample_is_spread_over_all_that_lies_below_a_node(tmp_path):
    with RunFolder(many_leaves(tmp_path, leaves=3, each=200).parent) as folder:
        view = RunView(folder, MentionIndex(folder))
        sampled, of_leaf = ([int(one.document) for one in view.detail(folder, id_).passages] for id_ in (ROOT, "n2"))
        rest = [int(one.document) for one in view.passages(folder, "n2", 30, 1000)]
    assert len(set(sampled)) == 30
    assert {number // 100 for number in sampled} == set(range(6))
    assert sorted(of_leaf + rest) == list(range(200, 400))
    assert view.outline.columns == []


def test_passages_are_sifted_by_their_own_words_their_type_and_their_book(report):
    with RunFolder(report.parent) as folder:
        view = RunView(folder, MentionIndex(folder))

        def found(node, *sieve):
            return sorted(one.trigger or one.before for one in view.passages(folder, node, 0, 9, Sieve(*sieve)))

        assert found(ROOT, "围") == ["圍"]
        assert found(ROOT, "河上 将军") == ["戰"]
        assert found(ROOT, "大旱") == found(ROOT, "克 城") == found(ROOT, "[^x]") == found("n2", "圍") == []
        assert found(ROOT, "FLED") == [HOSTILE]
        assert found("unplaced-2", "happen") == ["Nothing happened."]
        assert found(ROOT, "", "戰") == ["戰", "戰"]
        assert found(ROOT, "", None, "book", "唐書") == ["圍", "戰"]
        with pytest.raises(UserError, match="no column 'book' with the value '宋書'"):
            found(ROOT, "", None, "book", "宋書")


def test_a_word_far_into_a_whole_document_is_shown(tmp_path):
    def grow(editor, call):
        editor.apply(Assign(node=editor.add(ROOT, "letters", "", "corpus", call), types=["a"]), call)

    text = f"{'İ' * 500} İzmir fell."
    build_run(tmp_path, [Document("1", text)], [(0, 0, len(text), "a")], grow, extract="none")
    with RunFolder(tmp_path) as folder:
        (found,) = RunView(folder, MentionIndex(folder)).passages(folder, ROOT, 0, 9, Sieve("izmir"))
    assert found.before == f"…{'İ' * 119} İzmir fell."


def test_a_long_history_keeps_its_first_and_latest_edits(tmp_path):
    def grow(editor, call):
        node = editor.add(ROOT, "0", "", "corpus", call)
        for name in range(1, 15):
            editor.apply(Rename(node=node, name=str(name)), call)

    with RunFolder(build_run(tmp_path, DOCUMENTS, [], grow).parent) as folder:
        detail = RunView(folder, MentionIndex(folder)).details(folder, passages=3, edits=10)["n1"]
    renamed = [f"renamed “{name}” to “{name + 1}”" for name in range(5, 14)]
    assert [edit.summary for edit in detail.history] == ["added “0” under “things”", *renamed]
    assert detail.edits_left_out == 5


def test_a_node_shows_its_evidence_and_history(visit, report):
    page = visit(report, "node=n2")
    expect(page.locator(".path li")).to_have_text(["All categories", "軍事", "戰爭"])
    expect(page.locator(".definition")).to_have_text("兩軍相接")
    expect(page.locator("article")).to_contain_text("No language model wrote this definition")
    expect(page.locator("blockquote mark")).to_have_text(["戰", "戰"])
    assert sorted(page.locator(".passages li").all_text_contents()) == ["再戰，克之。tang/1", "𠮷將軍戰於河上。han/1"]
    expect(page.locator("blockquote").first).to_have_attribute("lang", "zh-Hant")
    expect(page.locator(".chips li")).to_have_text(["戰2"])
    by_book = page.locator("section", has_text="By book").locator("tr")
    assert sorted(by_book.all_text_contents()) == ["<i>x</i>0%0", "唐書50%1", "漢書100%1"]
    tang, han = (by_book.filter(has_text=book).locator(".bar").bounding_box()["width"] for book in ("唐書", "漢書"))
    assert han / tang == pytest.approx(2, rel=0.02)
    expect(page.locator(".history li").last).to_have_text(
        "Renamed “交鋒” to “戰爭”Generator, by local modetaxoloom trace DIR 1"
    )


def test_a_node_without_evidence_is_marked_and_can_be_listed(visit, report):
    page = visit(report)
    expect(page.get_by_role("treeitem").filter(has_text="no evidence")).to_have_text(["Naval Émeuteno evidence"])
    page.get_by_role("button", name="No evidence").click()
    page.get_by_role("option").click()
    expect(page.locator("article .notice")).to_contain_text("Nothing in the texts supports this category")


def test_search_ignores_case_accents_and_script(visit, report):
    page = visit(report)
    for query, names, marks in [
        ("战争", ["戰爭"], ["戰爭"]),
        ("圍城", ["围城"], ["围城"]),
        ("两军", ["戰爭"], ["兩軍"]),
        ("EMEUTE naval", ["Naval Émeute"], ["Émeute"]),
        ("(.*", [], []),
    ]:
        page.get_by_role("searchbox").fill(query)
        expect(page.get_by_role("option").locator(".name")).to_have_text(names)
        expect(page.get_by_role("option").locator("mark")).to_have_text(marks)
    expect(page.get_by_role("status")).to_have_text("No category found")
    expect(page.locator(".covered")).to_contain_text("It does not search the passages")


def test_it_works_by_keyboard(visit, report):
    page = visit(report)
    page.keyboard.type("/sailors\n")
    expect(page.locator("article h2")).to_have_text("Naval Émeute")
    for key in ("Escape", "ArrowLeft", "ArrowLeft"):
        page.keyboard.press(key)
    expect(rows(page)).to_have_text(["All categories", "軍事", HOSTILE])
    for key in ("ArrowRight", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.get_by_role("treeitem", selected=True)).to_have_text("围城1")
    expect(page.locator("blockquote")).to_have_text("遂圍城。")


def test_the_overview_is_to_scale_and_zooms(visit, report):
    page = visit(report)
    tiles = page.locator(".tile")
    war, other = (tiles.and_(page.get_by_label(name)).bounding_box() for name in ("軍事: 3", f"{HOSTILE}: 1"))
    assert war["width"] * war["height"] / (other["width"] * other["height"]) == pytest.approx(3, rel=0.05)
    page.get_by_label("軍事: 3").press("Enter")
    expect(tiles).to_have_text(["戰爭2", "围城1"])
    page.go_back()
    expect(page.locator("article h2")).to_have_text("All categories")


def test_the_unplaced_are_listed_by_reason(visit, report):
    page = visit(report, "unplaced")
    expect(page.locator("summary")).to_have_text([f"Fits no domain {HOSTILE}1", "No event was found in it1"])
    page.locator("summary").last.click()
    expect(page.locator(".passages li")).to_have_text(["秋，來貢。han/1", "Nothing happened.blank"])


def test_the_summary_says_who_decided(visit, report, tmp_path):
    local = visit(report, "run")
    expect(local.locator(".lead")).to_contain_text("Names and definitions are extractive")
    expect(local.locator(".figures strong")).to_have_text(["4", "4", "2", "5", "1"])
    file = chronicle(tmp_path, models=MODELS, enricher={"enabled": False})
    page = visit(file, "node=n2")
    expect(page.locator(".who").first).to_contain_text("Generator, by small-one")
    expect(page.locator("article")).not_to_contain_text("No language model")
    page.get_by_role("link", name="About this run").click()
    expect(page.locator(".work tr", has_text="Generator")).to_contain_text("small-one")
    expect(page.locator(".work tr", has_text="enricher")).to_contain_text("switched off")
    assert "127.0.0.1" not in file.read_text(encoding="utf-8")


def test_hostile_text_stays_text(visit, report):
    page = visit(report, "node=n5")
    for place in ("h1", "article h2", ".definition", "blockquote mark", "cite", ".chips li span:first-child"):
        expect(page.locator(place)).to_have_text(HOSTILE)
    page.get_by_role("searchbox").fill("<img")
    expect(page.get_by_role("option").locator(".name")).to_have_text([HOSTILE])
    page.get_by_role("link", name="Unplaced").click()
    expect(page.locator("summary").first).to_contain_text(HOSTILE)
    expect(page.locator("img, i, #injected")).to_have_count(0)
    assert page.title() == f"{HOSTILE} · Taxoloom"


def test_the_policy_stops_a_script_that_was_slipped_in(browser, report, tmp_path):
    changed = tmp_path / "changed.html"
    changed.write_bytes(report.read_bytes().replace(b"</body>", b"<script>document.title = 'ran'</script></body>"))
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(changed.as_uri())
        expect(page.locator("h1")).to_be_visible()
        assert page.title() != "ran"


def test_a_long_tree_draws_only_the_rows_in_sight(visit, tmp_path):
    page = visit(many_leaves(tmp_path, leaves=300, each=1))
    page.get_by_role("tree").press("End")
    expect(page.get_by_role("treeitem", selected=True)).to_have_text("leaf 2991")
    expect(page.get_by_role("treeitem", selected=True)).to_be_in_viewport()
    assert rows(page).count() < 50
    expect(page.locator("blockquote")).to_have_text("Text 299.")
    expect(page.locator("blockquote mark")).to_have_count(0)


def test_a_run_that_found_nothing_still_opens(visit, tmp_path):
    page = visit(build_run(tmp_path, DOCUMENTS[:1], [], lambda *_: None, [Gap(0, 0, 0, "no event was found in it")]))
    expect(rows(page)).to_have_text(["All categories"])
    expect(page.get_by_role("link", name="Unplaced")).to_have_text("Unplaced1")


def test_a_narrow_window_and_both_themes(visit, report):
    page = visit(report, "node=n5")
    page.set_viewport_size({"width": 360, "height": 700})
    for view in ("Explore", "Unplaced", "About this run"):
        page.get_by_role("link", name=view).click()
        expect(page.get_by_role("link", name=view)).to_have_attribute("aria-current", "page")
        assert page.evaluate("[...document.querySelectorAll('html, .page, .reading')].every(e => e.scrollWidth <= 360)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(25, 27, 31)")
    page.get_by_role("button", name="Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 254, 251)")


def test_ranked_terms_pins_and_a_persons_edits_are_shown(visit, tmp_path):
    def grow(editor, call):
        editor.apply(Add(node="n1", parent=ROOT, name="sieges", definition="walls", terms=["ram", "ladder"]), call)

    file = build_run(tmp_path, DOCUMENTS, [], grow)
    taxoloom.edit(tmp_path, [{"op": "rename", "node": "n1", "definition": "Attacks on walled towns."}])
    page = visit(file, "node=n1")
    expect(page.locator("section", has_text="Key terms").locator("li")).to_have_text(["1ram", "2ladder"])
    expect(page.get_by_role("treeitem", selected=True).get_by_role("img", name="Pinned")).to_be_visible()
    expect(page.locator(".who").last).to_contain_text("Changed by hand")
    expect(page.get_by_text("No language model wrote this definition")).to_be_hidden()
    page.get_by_role("link", name="About this run").click()
    expect(page.locator(".lead").last).to_have_text("The tree also holds 1 change made by hand.")


def test_types_that_an_unfinished_run_has_not_placed_are_counted(tmp_path):
    build_run(tmp_path, DOCUMENTS, [], lambda *_: None)
    with RunFolder(tmp_path) as folder:
        folder.evidence.save_findings([Mention(1, 1, 2, "戰")], [RawType("戰", "戰", "", 1, [], b"")], [])
        view = RunView(folder, MentionIndex(folder), "inducer")
        (group,) = view.outline.unplaced
        assert (group.reason, group.count, group.types) == ("not sorted into the tree yet", 1, [("戰", 1)])
        assert view.detail(folder, group.id).passages == [("tang/1", "再", "戰", "，克之。")]
