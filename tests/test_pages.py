"""The service's pages in Chromium, against a real server and a simulated model."""

import csv
import re
from types import SimpleNamespace

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

import taxoloom
from taxoloom.corpus.document import Document
from taxoloom.outputs.run_files import write_outputs
from taxoloom.runs.calls import Call
from taxoloom.runs.folder import RunFolder
from tests.browser import PATIENCE_MS, chromium
from tests.made_runs import HOSTILE, chronicle, many_leaves
from tests.served import offer, served
from tests.simulated import small_corpus, small_world
from tests.simulated.server import SimulatedServer
from tests.simulated.small import small_config
from tests.small_runs import one_leaf

TABS = ("Progress", "Explore", "Unplaced", "Decisions", "Try a text", "Download", "About this run")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    with SimulatedServer(small_world()) as model:
        offered = offer(model, tmp_path_factory.mktemp("operator") / "models.yaml")
        with served(workspace, "--models", offered, "--upload-limit", 0.05) as server, chromium() as browser:
            yield SimpleNamespace(workspace=workspace, model=model, server=server, browser=browser)


@pytest.fixture
def page(site):
    """Signed in. Any error on the page, or request to anywhere else, fails the test, unless it is in `foreseen`."""
    faults = []
    own = (f"{site.server.address}/", f"blob:{site.server.address}/")
    with site.browser.new_context(base_url=site.server.address) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.foreseen = []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: faults.append(re.sub(r"^Failed to load.* (\d+) .*", r"\1", message.text)))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(site.server.link)
        yield page
    assert faults == page.foreseen


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def reach(control):
    """Presses Tab until the control has the focus."""
    expect(control).to_be_visible()
    for _ in range(80):
        if control.evaluate("control => control === document.activeElement"):
            return control.page.keyboard
        control.page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {control}")


def use(control):
    reach(control).press("Enter")


def open_tab(page, name):
    tab = page.get_by_role("navigation", name="Views").get_by_role("link", name=name)
    tab.press("Enter")
    expect(tab).to_have_attribute("aria-current", "page")


def upload(page, name, text):
    page.locator("[type=file]").first.set_input_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})


def names_in(run):
    return {node.name: [child.name for child in node.children] for node in taxoloom.show(run).walk()}


def test_from_upload_to_export_by_keyboard(page, site, tmp_path):
    (annals := tmp_path / "annals").mkdir()
    for number, text in enumerate(texts := small_corpus()):
        (annals / f"{number:02}.txt").write_text(text, encoding="utf-8")
    use(page.get_by_role("link", name="New run"))
    with page.expect_file_chooser() as chooser:
        use(button(page, "Upload a folder"))
    chooser.value.set_files(annals)
    expect(page.locator(".card")).to_contain_text(f"annals: {len(texts)} documents")
    reach(page.get_by_label("Subject")).type("events in a chronicle")
    page.get_by_role("radio", name="Events").press("Space")
    use(page.locator("summary", has_text="Name the top level"))
    for place, domain in enumerate(site.model.world.tree):
        reach(page.get_by_label("Category", exact=True).nth(place)).type(domain)
        use(button(page, "Add a category"))
    reach(page.get_by_role("radio", name="No language model")).press("ArrowDown")
    reach(page.get_by_label("Use at most")).type("12000")
    use(page.locator("summary", has_text="Pause for my review"))
    reach(page.get_by_label("After building the tree")).press("Space")
    use(button(page, "See the estimate"))
    expect(page.locator(".sum")).to_have_text(re.compile(r"About [\d,]+ tokens"))
    expect(page.get_by_role("alert")).to_contain_text("more than your limit")
    assert site.model.log == []

    site.model.delay = lambda exchange: 600 * (exchange.task != "probe")
    use(button(page, "Start the run"))
    expect(page.locator("[aria-current=step] [data-step=live]")).to_contain_text("Extractor")
    expect(page.locator("[data-step=taken] b")).to_have_text(["Seeder"])
    foreseen_steps = page.locator("[data-step] b").all_text_contents()
    use(button(page, "Pause"))
    expect(page.locator(".standing h2")).to_have_text("Paused")
    site.model.delay = 0
    use(button(page, "Resume"))
    use(button(page, "Raise the limit"))
    page.keyboard.type("900000\n")
    use(page.get_by_role("link", name="Review the tree"))

    expect(page.locator(".said")).to_contain_text("The run waits for you")
    expect(page.get_by_role("tree")).to_be_visible()
    page.keyboard.type("/siege\ne\nInvestment of towns\n")
    expect(page.locator("article h2")).to_have_text("Investment of towns")
    expect(page.locator("dialog")).to_have_count(0)
    use(button(page, "Approve and go on"))
    expect(page.locator(".standing h2")).to_have_text("Finished")
    tokens = taxoloom.status(site.workspace / "annals").tokens
    expect(page.locator(".halves")).to_contain_text(f"{tokens:,} of at most 900,000 tokens")
    assert [step for step in page.locator("[data-step] b").all_text_contents() if step != "Person"] == foreseen_steps

    open_tab(page, "Try a text")
    reach(page.get_by_role("textbox")).insert_text("In the year 901 the folk of 𠮷 besieged near Colham.")
    use(button(page, "Find its categories"))
    expect(page.locator(".tried mark")).to_have_text(["besieged"])
    use(page.get_by_role("link", name="War › Attack › Investment of towns"))
    use(page.get_by_role("link", name="See the decision").first)
    expect(page.get_by_role("heading", level=2)).to_contain_text("Merger, decision")
    expect(page.locator(".thirds section")).to_contain_text(["Siege", "Siege", "“Siege”"])
    for column in page.locator(".thirds section").all():
        expect(column.locator("ol > li").first).to_have_class("concerned")
        expect(column.locator(".concerned").first).to_contain_text("Siege")

    open_tab(page, "Download")
    with page.expect_download() as download:
        use(button(page, "Download: Table of categories (CSV)"))
    assert download.value.suggested_filename == "annals.csv"
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        assert "Investment of towns" in [row["name"] for row in csv.DictReader(file)]

    open_tab(page, "Progress")
    use(button(page, "Branch off a new run"))
    page.keyboard.press("End")
    reach(page.get_by_label("Name of the new run")).type("again\n")
    expect(page.locator(".title .hint")).to_have_text("Finishedagain")
    assert names_in(site.workspace / "again") == names_in(site.workspace / "annals")


def test_a_finished_run_shows_its_notes(page, site):
    (site.workspace / "quiet.txt").write_text("A quiet day.", encoding="utf-8")
    config = {"corpus": "quiet.txt", "extract": "events", "models": ["main"], "domains": ["War", "Peace"]}
    run = site.server.start(config)
    assert site.server.rested(run)["state"] == "done"
    page.goto(f"/?run={run}")
    expect(page.locator(".notes")).to_contain_text("No event was found")


def test_a_stale_progress_page_approves_no_review(page, site):
    run = site.workspace / "stale"
    config = small_config(site.model, site.workspace, budget={"tokens": 50}, review=["inducer"], cache=False)
    with pytest.raises(taxoloom.RunPaused):
        taxoloom.run(config, run)
    with page.expect_response("**/events"):
        page.goto("/?run=stale")
    button(page, "Raise the limit").click()
    with pytest.raises(taxoloom.RunPaused):
        taxoloom.resume(run, overrides={"budget.tokens": 10**7})
    page.foreseen.append("409")
    button(page, "Go on").click()
    expect(page.locator("dialog")).to_contain_text("The tree has changed")
    expect(page.locator(".standing h2")).to_have_text("Waiting for your review")
    assert taxoloom.status(run).review == "inducer"


def test_the_tree_is_changed_undone_and_seen_as_it_stood(page, site):
    chronicle(run := site.workspace / "changed")
    page.goto("/?run=changed#node=n3")
    button(page, "Move").click()
    expect(page.get_by_role("option").filter(has_text="围城")).to_have_count(0)
    page.keyboard.insert_text("战争")
    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".path li")).to_have_text(["All categories", "軍事", "戰爭", "围城"])
    expect(button(page, "Move")).to_be_focused()
    button(page, "Unpin").click()
    expect(button(page, "Pin")).to_be_focused()
    button(page, "Merge").click()
    page.get_by_role("dialog").get_by_role("option", name="Naval").click()
    page.get_by_role("dialog").get_by_role("button", name="Merge").click()
    expect(page.locator("article h2")).to_have_text("Naval Émeute")
    expect(page.locator("blockquote")).to_have_text("遂圍城。")
    assert "围城" not in names_in(run)

    page.get_by_label("Show").select_option("inducer")
    expect(page.locator("article .notice")).to_contain_text("Nothing in the texts supports")
    expect(page.locator(".history li")).to_have_count(1)
    expect(button(page, "Rename")).to_have_count(0)
    page.get_by_label("Show").select_option("")
    button(page, "Undo").click()
    expect(page.locator(".said")).to_contain_text("Undid")
    assert names_in(run)["戰爭"] == ["围城"]

    page.foreseen.append("422")
    button(page, "Rename").click()
    page.keyboard.insert_text("战争")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("already has")
    expect(page.get_by_label("Name", exact=True)).to_have_value("战争")


def test_passages_are_found_and_filtered_and_books_are_compared(page, site):
    chronicle(site.workspace / "sifted")
    page.goto("/?run=sifted#node=n2")
    expect(page.get_by_role("tree")).to_be_visible()
    page.keyboard.type("/将军")
    expect(page.get_by_role("complementary").get_by_role("status")).to_have_text("No category found")
    page.keyboard.press("Enter")
    expect(page.locator("article h2")).to_have_text("All categories")
    expect(page.locator("blockquote")).to_have_text(["𠮷將軍戰於河上。"])
    page.get_by_label("Passages from").select_option(label="唐書")
    expect(page.locator("article [role=status]")).to_contain_text("None of these 4 passages")
    page.get_by_label("Words in the passages").clear()
    expect(page.locator("cite")).to_have_text(["tang/1", "tang/1"])
    button(page, "戰 2").press("Enter")
    expect(page.locator("blockquote")).to_have_text(["再戰，克之。"])
    button(page, "漢書").click()
    expect(page.locator("cite")).to_have_text(["han/1"])

    open_tab(page, "Download")
    with page.expect_download() as download:
        button(page, "Download: Categories by book (Excel)").click()
    with download.value.path().open("rb") as file:
        headings, *rows = load_workbook(file).active.values
    (battle,) = (dict(zip(headings, row, strict=True)) for row in rows if row[0] == "戰爭")
    assert [battle[name] for name in ("唐書", "唐書 %", "漢書", "漢書 %")] == [1, 50, 1, 100]


def test_a_hundred_years_have_their_bars_their_filter_and_their_download(page, site):
    years = [Document(f"d{year}", "A year.", {"year": str(year)}) for year in range(1900, 2000)]
    with RunFolder(one_leaf(site.workspace / "century", years)) as folder:
        write_outputs(folder)
    page.goto("/?run=century#node=n1")
    button(page, "Show more (60 left)").click()
    button(page, "1999").click()
    expect(page.locator("cite")).to_have_text(["d1999"])
    open_tab(page, "Download")
    expect(button(page, "Download: Categories by year (Excel)")).to_be_visible()


def test_a_raw_type_is_moved_and_junk_is_discarded(page, site):
    chronicle(run := site.workspace / "weeded")

    def confirm(label, told):
        expect(page.get_by_role("dialog")).to_contain_text(told)
        page.get_by_role("dialog").get_by_role("button", name=label).click()
        expect(page.locator("dialog")).to_have_count(0)
        return {node.name: node.count for node in taxoloom.show(run).walk()}

    page.goto("/?run=weeded#node=n1")
    button(page, "戰 2").click()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.get_by_role("dialog").get_by_role("option", name="Naval").click()
    assert confirm("Move", "its 2 mentions in “戰爭”")["Naval Émeute"] == 2
    expect(button(page, "Undo")).to_be_focused()
    button(page, "圍 1").click()
    button(page, "Discard type").click()
    assert confirm("Discard", "its 1 mention in “围城”")["軍事"] == 2
    button(page, "Discard").click()
    assert confirm("Discard", "Remove, by contrast") == {"things": 1, HOSTILE: 1}
    expect(page.get_by_role("link", name="Unplaced")).to_have_text("Unplaced5")
    expect(button(page, "Undo")).to_be_focused()
    expect(page.locator("article h2")).to_have_text("All categories")
    button(page, "Rename").click()
    page.keyboard.type("Annals")
    assert confirm("Save", "Rename “things”") == {"Annals": 1, HOSTILE: 1}


def test_someone_elses_change_is_told_and_kept(page, site):
    chronicle(run := site.workspace / "shared")
    page.goto("/?run=shared#node=n2")
    button(page, "Rename").click()
    page.get_by_label("Name", exact=True).fill("野戰")
    taxoloom.edit(run, [{"op": "rename", "node": "n2", "name": "會戰", "definition": "theirs"}])
    page.foreseen.append("409")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Someone else changed the tree.*軍事 › 會戰"))
    assert "會戰" in names_in(run)
    button(page, "Save").click()
    expect(page.locator("article h2")).to_have_text("野戰")
    expect(page.locator(".definition")).to_have_text("theirs")


def test_decisions_are_filtered_and_paged_and_all_passages_can_be_read(page, site):
    many_leaves(run := site.workspace / "long", leaves=1, each=100)
    with RunFolder(run) as folder:
        folder.calls.stage, folder.calls.step = "expander", 1
        for number in range(120):
            failure = {"outcome": "garbled", "problem": "no JSON", "reply": "{oops"} if number == 7 else {}
            folder.calls.record(None, Call("judger", "large", "server", "Judge.", f'{{"pair":"p{number}"}}', **failure))
    page.goto("/?run=long")
    page.get_by_role("link", name="1 question got no usable answer").click()
    listed = page.get_by_role("listbox").get_by_role("option")
    expect(listed).to_have_text(["9 Judger p7 Unreadable answer"], use_inner_text=True)
    expect(page.locator(".thirds section")).to_contain_text(["pair p7", "{oops", "None came"])
    page.get_by_label("Outcome").select_option("")
    expect(page.get_by_role("status")).to_have_text("1–100 of 121 decisions")
    page.get_by_label("Decided by").select_option("large")
    expect(page.get_by_role("status")).to_have_text("1–100 of 120 decisions")
    button(page, "Later").click()
    expect(page.get_by_role("status")).to_have_text("101–120 of 120 decisions")
    page.get_by_role("listbox").press("End")
    page.get_by_label("Show the exact text").check()
    expect(page.locator(".thirds pre")).to_have_text('{"pair":"p119"}')

    open_tab(page, "Explore")
    for left in (94, 70, 40):
        button(page, f"Show more ({left} left)").click()
    expect(page.locator("cite")).to_have_count(90)
    button(page, "Show more (10 left)").click()
    expect(page.locator("cite")).to_have_count(100)
    assert len(set(page.locator("cite").all_text_contents())) == 100


def test_a_table_takes_an_encoding_and_a_column_and_a_large_upload_is_refused(page, site):
    rows = "".join(f"Letter {n} asks for grain.,Answer {n} grants the grain.\n" for n in range(5))
    (site.workspace / "letters.csv").write_text(f"petition,réponse\n{rows}", encoding="cp1252")
    page.goto("/?new")
    button(page, "See the estimate").click()
    expect(page.get_by_role("alert")).to_have_text("First choose your texts.")
    button(page, "Pick texts already here").click()
    button(page, "letters.csv").click()
    expect(page.locator(".card").get_by_role("alert")).to_contain_text("If all the files are like it, try another")
    page.get_by_label("Encoding").select_option("cp1252")
    page.get_by_label("Column with the text").select_option("petition")
    expect(page.locator(".samples li").first).to_have_text("Letter 0 asks for grain.")
    button(page, "See the estimate").click()
    expect(page.get_by_role("status").last).to_contain_text(re.compile("To read 5 documents.*also go to the server"))
    page.get_by_label("Subject").fill("petitions")
    expect(button(page, "Start the run")).to_have_count(0)
    upload(page, "big.txt", "a" * 60_000)
    expect(page.get_by_role("alert")).to_have_text("That is 60 KB, and at most 50 KB can be uploaded at once.")


def test_one_file_in_another_encoding_is_named_whichever_encoding_is_tried(page, site):
    (books := site.workspace / "shelf" / "books").mkdir(parents=True)
    (books / "good.txt").write_text("春，大旱。", encoding="utf-8")
    (books / "vol. 2.txt").write_text("再戰，克之。", encoding="gb18030")
    page.goto("/?new")
    for name in ("Pick texts already here", "Look inside: shelf", "Use all of it: books"):
        button(page, name).click()
    told = page.locator(".card").get_by_role("alert")
    expect(told).to_contain_text(re.compile(r"vol\. 2\.txt, line 1.*save it as UTF-8.*try another", re.DOTALL))
    page.get_by_label("Encoding").select_option("gb18030")
    expect(told).to_contain_text(re.compile(r"do not all have this encoding.*save \S+vol\. 2\.txt as UTF-8", re.DOTALL))


def test_hostile_text_stays_text_on_every_page_however_narrow(page, site):
    chronicle(run := site.workspace / "hostile", subject=HOSTILE)
    with RunFolder(run) as folder:
        folder.calls.stage = "inducer"
        folder.calls.record(None, Call(HOSTILE, HOSTILE, "server", HOSTILE, HOSTILE, HOSTILE, "error", HOSTILE))

    def check():
        expect(page.locator("main img, dialog img, i, #injected")).to_have_count(0)
        assert page.evaluate("[...document.querySelectorAll('html, .page, .reading')].every(e => e.scrollWidth <= 360)")

    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("/?new")
    upload(page, "&amp;{{7}}.txt", HOSTILE)
    expect(page.locator(".card strong, .samples li")).to_have_text(["&amp;{{7}}.txt", HOSTILE])
    check()
    page.get_by_role("link", name="All runs").click()
    page.get_by_role("link", name=HOSTILE).click()
    page.get_by_role("treeitem", name=HOSTILE).click()
    page.locator(".chips button").click()
    expect(page.locator(".of-type b")).to_have_text(HOSTILE)
    page.get_by_label("Words in the passages").fill("<IMG")
    button(page, "Find").click()
    expect(page.locator(".sought")).to_have_text("<img")
    button(page, "Merge").click()
    expect(page.locator("dialog h2")).to_have_text(f"Merge “{HOSTILE}”")
    check()
    page.keyboard.press("Escape")
    for tab in TABS:
        open_tab(page, tab)
        if tab == "Decisions":
            expect(page.locator(".thirds pre")).to_have_text([HOSTILE, HOSTILE])
        check()
    assert page.title() == f"{HOSTILE} · Taxoloom"


def test_the_theme_lasts_and_a_missing_run_is_explained(page):
    button(page, "Switch between light and dark").click()
    page.foreseen.append("404")
    page.goto("/?run=nowhere")
    expect(page.get_by_role("alert")).to_have_text("There is no run 'nowhere'.")
    expect(page.locator("body")).to_have_css("background-color", "rgb(25, 27, 31)")
    page.context.clear_cookies()
    assert "Open the latest link" in page.request.get("/?run=nowhere").text()


def test_the_link_signs_in_when_it_is_clicked_on_another_sites_page(site):
    """As in a JupyterLab terminal. The other site is this same server, under its other name."""
    with site.browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()

        def click_elsewhere(href):
            page.goto(site.server.address.replace("127.0.0.1", "localhost"))
            page.evaluate("href => document.body.append(Object.assign(document.createElement('a'), href))", href)
            page.get_by_role("link").click()

        click_elsewhere({"href": site.server.link, "text": "Open"})
        expect(page.get_by_role("heading", name="Your runs")).to_be_visible()
        assert page.url == f"{site.server.address}/" and site.server.token not in page.evaluate("document.referrer")
        for path, refusal in (("/?token=wrong", "not signed in"), ("/api/runs", "no request from another site")):
            click_elsewhere({"href": site.server.address + path, "text": "Open"})
            expect(page.locator("body")).to_contain_text(refusal)
