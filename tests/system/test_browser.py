"""Chromium against `knoblab serve`. With KNOBLAB_SCREENSHOTS set to a folder, each checked page is saved there."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.factories import rows, write_experiment
from tests.services import until

AXE = Path(__file__).parents[2] / ".venv/node_modules/axe-core/axe.min.js"
expect.set_options(timeout=60_000)


def check(page, name):
    """No WCAG 2.2 AA violation and no sideways scrolling, on a laptop in light and on a phone in dark."""
    for size, scheme in [({"width": 390, "height": 800}, "dark"), ({"width": 1280, "height": 800}, "light")]:
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        if folder := os.environ.get("KNOBLAB_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/{name}-{scheme}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name
        if AXE.exists() or os.environ.get("CI"):
            page.evaluate(AXE.read_text())
            found = page.evaluate("axe.run({runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa']})")
            assert [(name, each["id"], each["nodes"][0]["html"][:200]) for each in found["violations"]] == []


@pytest.fixture
def visit(browser):
    faults = []

    def open_page(url, **options):
        page = browser.new_context(**options).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.goto(url)
        return page

    yield open_page
    assert faults == []


def begin(page):
    page.get_by_label("I have read this").check()
    page.get_by_role("button", name="Start rating").click()
    page.wait_for_load_state()


def save(page, keys):
    page.keyboard.type(keys)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.click()


def test_launch_rate_by_keyboard_and_download_exactly_what_was_entered(site, visit):
    demo = (Path(__file__).parents[2] / "platform/knoblab/examples/demo.jsonl").read_text().splitlines()[:3]
    contexts = site.folder / "talks.jsonl"
    contexts.write_text("\n".join(demo).replace('"knowledge"', '"fact"'))
    site.serve()
    admin = visit(site.run("account").strip())
    press(admin, "New experiment")
    with admin.expect_navigation():
        admin.locator("[type=file]").set_input_files(contexts)
    admin.get_by_label("Use fact as").select_option("Knowledge")
    press(admin, "Save and check")
    check(admin, "data")
    press(admin, "Next")
    admin.locator("[name=model_name]").fill("google/flan-t5-small")
    press(admin, "gradual")
    check(admin, "systems")
    press(admin, "Next")
    check(admin, "rubric")
    press(admin, "See it as a rater")
    expect(admin.get_by_text("Preview: nothing is stored")).to_be_visible()
    admin.go_back()
    press(admin, "Next")
    check(admin, "launch")
    press(admin, "Launch")
    expect(admin.get_by_text("Everything is generated and scored.")).to_be_visible()
    check(admin, "overview")
    admin.get_by_role("link", name="Responses").click()
    check(admin, "responses")
    admin.get_by_role("link", name="Raters", exact=True).click()
    press(admin, "Invite")

    entered = {}
    for number, link in enumerate(admin.get_by_role("textbox").input_value().split(), 1):
        page = visit(link)
        check(page, "welcome") if number == 1 else None
        begin(page)
        for done in range(3):
            expect(page.get_by_text(f"{done} of 3 done")).to_be_visible()
            check(page, "rating") if (number, done) == (1, 0) else None
            knowledge, keys = page.locator(".context .passage").inner_text(), ""
            for place, text in enumerate(page.locator(".head .wording").all_inner_texts()):
                scores = (place + number) % 2, 1 + (place + done) % 5, 1 + (2 * place + number) % 5
                entered[f"R00{number}", knowledge, text] = scores
                keys += f"{'ny'[scores[0]]}{scores[1]}{scores[2]}"
            save(page, keys)
        expect(page.get_by_text("You rated 3 pages")).to_be_visible()

    admin.get_by_role("link", name="Raters", exact=True).click()
    check(admin, "board")
    admin.get_by_role("link", name="Results").click()
    for name in ("ratings.csv", "responses.csv"):
        with admin.expect_download() as download:
            admin.get_by_role("link", name=name).click()
        download.value.save_as(site.folder / name)
    check(admin, "results")
    facts = {re.search('"id": "(.*?)"', line)[1]: re.search('"knowledge": "(.*?)"', line)[1] for line in demo}
    expected = {
        (rater, row["item_id"], row["system"], criterion, str(score))
        for row in rows(site.folder / "responses.csv")
        for rater in ("R001", "R002", "R003")
        for criterion, score in zip(
            ("fluency", "relevance", "informativeness"),
            entered[rater, facts[row["item_id"]], row["response"].lstrip("'")],
            strict=True,
        )
    }
    given = [
        (r["rater_id"], r["item_id"], r["system"], r["criterion"], r["score"])
        for r in rows(site.folder / "ratings.csv")
    ]
    assert len(given) == 81 and set(given) == expected

    admin.locator(".tabs").get_by_role("link", name="Playground").click()
    admin.get_by_label("Knowledge weight").fill("15")
    shares = admin.locator(".played tr", has=admin.get_by_role("rowheader", name="knowledge", exact=True))
    expect(shares).to_have_count(2)
    baseline, biased = (int(shares.nth(n).locator("td").first.inner_text()) for n in (0, 1))
    assert biased > baseline
    check(admin, "playground")
    press(admin, "Add to the experiment")
    press(admin, "Launch")
    press(admin, "Open the new wave")
    expect(admin.get_by_role("cell", name="played")).to_be_visible()
    for name in ("Experiments", "Fine-tune", "Plan", "Analyze"):
        admin.get_by_role("link", name=name, exact=True).click()
        check(admin, name.lower())


def test_the_prolific_journey_with_every_question_type(sites, visit, prolific_keys):
    levels = [{"label": "Bad"}, {"label": "Fair"}, {"label": "Good"}]
    criteria = [
        {"name": kind, "question": f"A {kind} question?", "type": kind, "levels": levels[:size]}
        for kind, size in [("yes_no", 0), ("likert", 3), ("choice", 3), ("slider", 2), ("text", 0), ("best", 0)]
    ]
    rating = {
        "rubric": {"criteria": criteria},
        "contexts_per_rater": 2,
        "prolific": {"completion_code": "C0DE", "signed": True},
    }
    site = sites(KNOBLAB_PROLIFIC_KEYS=prolific_keys.url)
    long_hebrew = "זהו משפט ארוך מאוד שנכתב מימין לשמאל. " * 25
    systems = ("alpha-sys", "beta-sys")
    site.run(
        "run",
        write_experiment(
            site.folder, 2, systems, lambda n, s: long_hebrew if s == "beta-sys" else "Short.", rating=rating
        ),
    )
    site.serve()
    entry = f"{site.url}/prolific/{site.query('SELECT token FROM annotation_study')[0][0]}/"
    page = visit(
        f"{entry}?PROLIFIC_PID=abc123&STUDY_ID=s&SESSION_ID=x&prolific_token={prolific_keys.sign(entry, 'abc123')}"
    )
    begin(page)
    check(page, "types")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.press("Escape")
    for tie in (False, True):
        short = [text == "Short." for text in page.locator(".head .wording").all_inner_texts()]
        for is_short in short:
            page.keyboard.type("y3285\nneat" if is_short else "n115\n")
            page.keyboard.press("Tab")
        if not tie:  # neither a dropped connection nor a reload costs what was typed
            page.context.set_offline(True)
            page.get_by_role("button", name="Save and go on").click()
            expect(page.get_by_text("the server cannot be reached")).to_be_visible()
            page.context.set_offline(False)
            page.reload()
            press(page, "Save and go on Enter")
            expect(page.get_by_text("1 answer needs your attention")).to_be_visible()
            check(page, "refused")
        save(page, "=" if tie else "ab"[short.index(True)])
    check(page, "finished")
    expect(page.get_by_role("link", name="Go back to Prolific")).to_have_attribute(
        "href", "https://app.prolific.com/submissions/complete?cc=C0DE"
    )
    site.run("export", "study", "--out", "out")
    assert {(r["system"], r["criterion"], r["score"]) for r in rows(site.folder / "out/ratings.csv")} == {
        (system, criterion, score)
        for system, given in zip(
            systems, (["1", "3", "Fair", "85", "neat", "1", "0.5"], ["0", "1", "Bad", "5", "", "0", "0.5"]), strict=True
        )
        for criterion, score in zip([*(each["name"] for each in criteria), "best"], given, strict=True)
    }


def test_the_rating_page_is_light_and_works_without_javascript(site, visit):
    site.run("run", write_experiment(site.folder, 1))
    site.serve()
    link = site.run("invite", "study").strip()
    plain = visit(link, java_script_enabled=False)
    begin(plain)
    cold, sizes = visit("about:blank"), []
    cold.on("response", lambda response: sizes.append(len(response.body())))
    cold.goto(plain.url, wait_until="networkidle")
    assert len(sizes) <= 4 and sum(sizes) < 50_000
    for radio in plain.locator("[type=radio][value='1']").all():
        radio.check()
    plain.get_by_role("button", name="Save and go on").click()
    expect(plain.get_by_text("You rated 1 page,")).to_be_visible()


def test_the_demo_goes_from_nothing_to_interim_results(site, visit):
    site.serve("demo")
    admin, rater, *others = until(lambda: len(found := re.findall(r"http://\S+", site.output())) == 4 and found)
    page = visit(rater)
    begin(page)
    for done in range(2):
        expect(page.get_by_text(f"{done} of 40 done")).to_be_visible()
        save(page, "".join(f"y{1 + n}{5 - n}" for n in range(page.locator(".head").count())))
    page = visit(admin)
    page.get_by_role("link", name="Results").click()
    page.get_by_role("button", name="Show interim results").click()
    expect(page.get_by_text("Means of informativeness")).to_be_visible()
    assert len(others) == 2
