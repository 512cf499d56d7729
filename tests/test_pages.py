"""The pages, in a real browser as narrow as a phone."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from keras_covid.cli import main
from keras_covid.inference.records import explained_class, top_slices
from keras_covid.runs.folders import find_model
from tests.helpers import PLANTED_NAME, neck, whole_chest, write_png, write_series
from tests.serving.servers import running

CHROMIUM = shutil.which("chromium")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")]
PIXELS, _, _, LESION = whole_chest(16, lesion=0.2)
CUT_OFF = """() => [...document.querySelectorAll("html, .scroll, td, tbody th, button")].filter(
    (e) => e.scrollWidth > e.clientWidth + 1 || e.getBoundingClientRect().right > innerWidth
).map((e) => e.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    own, problems = browser.new_page(viewport={"width": 390, "height": 800}), []
    own.on("pageerror", lambda error: problems.append(error))
    own.on("console", lambda note: "Content Security" in note.text and problems.append(note.text))
    yield own
    own.close()
    assert problems == []


@pytest.fixture
def scan(tmp_path):
    return write_series(tmp_path / PLANTED_NAME, PIXELS)


def picture(page, index):
    """What the canvas shows, once that is this slice."""
    expect(page.locator("#slice")).to_have_attribute("data-shown", str(index))
    page.wait_for_timeout(200)
    return page.evaluate("document.getElementById('slice').toDataURL()")


def test_a_scans_page_works_by_keyboard(small_export, scan, page, tmp_path, capsys):
    assert main(["explain", str(small_export), str(scan), "--out", str(tmp_path / "out")]) == 0
    capsys.readouterr()
    main(["predict", str(small_export), str(scan), "--json"])
    record, file = json.loads(capsys.readouterr().out), tmp_path / "out/scan-001/scan.html"
    assert PLANTED_NAME not in file.read_text()
    page.goto(file.as_uri())
    card = find_model(small_export)[1]
    worst = record["slices"][top_slices(record, explained_class(record, card), 1)[0]]
    assert worst["file"].endswith(f"IM{worst['instance']}")
    title = f"Slice {worst['index']} (instance {worst['instance']})"
    expect(page.locator("#title")).to_have_text(title)
    expect(page.locator("#facts")).to_contain_text(f"covid {worst['probabilities']['covid']:.2f}")
    expect(page.locator("h1")).to_contain_text(record["label"])
    expect(page.locator("main")).to_contain_text(f"{record['lungs']['left']['involvement']:.1%}")
    for keys, index in ((["End"], 15), (["Home", "ArrowDown", "ArrowRight"], 2)):
        [page.keyboard.press(key) for key in keys]
        expect(page.locator("#title")).to_contain_text(f"Slice {index} ")
    page.keyboard.press("w")
    expect(page.locator("#title")).to_have_text(title)
    page.keyboard.press("n")
    index = int(page.locator("#place").input_value())
    assert (file.parent / f"slice-{index:04}.png").exists()
    with_heat = picture(page, index)
    page.keyboard.press("h")
    assert picture(page, index) != with_heat
    assert page.evaluate(CUT_OFF) == []


def test_segments_page_opens_on_the_lesion_and_switches_each_mask(scan, page, tmp_path):
    assert main(["segment", str(scan), "--out", str(tmp_path / "out")]) == 0
    page.goto((tmp_path / "out/scan-001/scan.html").as_uri())
    index = int(page.locator("#place").input_value())
    assert LESION[index].sum() > 0.7 * LESION.sum(axis=(1, 2)).max()
    pictures = [picture(page, index)]
    for key in "olo":
        page.keyboard.press(key)
        pictures.append(picture(page, index))
    assert len(set(pictures)) == 4
    page.locator("#involvement").click(position={"x": 2, "y": 20})
    expect(page.locator("#facts")).to_have_text("No lung")
    assert page.evaluate(CUT_OFF) == []


def test_the_upload_form_returns_the_page_or_the_cause(small_export, scan, page, tmp_path):
    archive = shutil.make_archive(tmp_path / PLANTED_NAME, "zip", tmp_path, PLANTED_NAME)
    with running("embedded", small_export.parent) as server:
        page.goto(f"http://127.0.0.1:{server.rest_port}/")
        page.set_default_timeout(120_000)
        for file, shown in (
            (write_png(tmp_path / "neck.png", neck()[0]), "shows no lung"),
            (archive, "Next heat map"),
        ):
            assert page.evaluate(CUT_OFF) == []
            page.set_input_files("#file", file)
            page.get_by_role("button", name="Classify").click()
            expect(page.locator("body")).to_contain_text(shown, timeout=120_000)
        expect(page.locator("#slice")).to_have_attribute("data-shown", re.compile(r"\d"))
        assert PLANTED_NAME not in page.content()


def test_no_table_of_the_report_is_cut_off(small_run, page, tmp_path):
    runs = [str(small_run)] * 2
    assert main(["evaluate", *runs, "--out", str(tmp_path), "--stress-slices=3"]) == 0
    page.goto((tmp_path / "report.html").as_uri())
    assert page.evaluate(CUT_OFF) == []
    for table in page.locator("table.wide").all():
        titles = table.locator("thead th").all_text_contents()[1:]
        labels = table.locator("td").evaluate_all("cells => cells.map((e) => e.dataset.title)")
        assert labels == titles * (len(labels) // len(titles))
