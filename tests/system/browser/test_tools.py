import shutil

from playwright.sync_api import expect

from tests.checkpoints import write_configuration
from tests.factories import write_generated
from tests.system.browser.steps import check, press


def test_the_playground_and_the_fine_tune_page_keep_what_was_entered(site, browser, tiny_bart):
    models = site.folder / "home/models"
    shutil.copytree(tiny_bart, models / "tiny")
    write_configuration(models / "plain", model_type="gpt2")
    site.run("run", write_generated(site.folder, "tiny", contexts=2, metrics={"names": []}), "--no-wait")
    site.serve()
    page = browser.new_page()
    page.goto(site.run("account").strip())
    played = page.locator("#played")

    page.goto(f"{site.url}/experiments/1/playground/")
    page.get_by_label("Knowledge weight").fill("15")
    expect(played).to_contain_text("Context c0, run 1", timeout=120_000)
    page.get_by_label("Context", exact=True).select_option("c1")
    expect(played).to_contain_text("Context c1, run 1", timeout=30_000)
    expect(page.get_by_label("Knowledge weight")).to_have_value("15")
    expect(page.get_by_label("Knowledge", exact=True)).to_have_value("1 is a number.")
    check(page, "playground-answer")

    (site.folder / "mine.txt").write_text("Is it?\n")
    page.get_by_text("Steering vector").click()
    with page.expect_navigation():
        page.get_by_label("Or toward a file's lines").set_input_files(site.folder / "mine.txt")
    expect(page.get_by_label("Toward", exact=True)).to_have_value("mine.txt")
    page.get_by_text("Template", exact=True).click()
    page.get_by_label("Fixed words").fill("No gap.")
    page.keyboard.press("Enter")
    expect(page.locator(".field", has=page.get_by_label("Fixed words"))).to_contain_text("needs a gap")
    page.get_by_label("Fixed words").fill("So {}")
    page.keyboard.press("Enter")
    expect(played.locator(".text").last).to_contain_text("So", timeout=30_000)
    check(page, "playground-knobs")

    page.context.set_offline(True)
    page.get_by_label("Encoder noise").fill("1")
    expect(played).to_have_text("Nothing was generated. The server cannot be reached. Press Generate to try again.")
    page.context.set_offline(False)

    page.goto(f"{site.url}/playground/?model=plain&noise=0.5")
    expect(page.locator(".field", has=page.get_by_label("Encoder noise"))).to_contain_text("has no encoder")
    check(page, "playground-mistake")

    page.goto(f"{site.url}/finetune/")
    (site.folder / "chats.csv").write_text("Chat,Fact,Reply\n" + "Hello.,A fact.,A reply.\n" * 3)
    page.get_by_label("New model's name").fill("mine")
    page.get_by_label("Start from").fill("tiny")
    page.get_by_label("Training contexts").set_input_files(site.folder / "chats.csv")
    press(page, "Start training")
    check(page, "finetune-mistake")
    for role, column in [("History", "Chat"), ("Knowledge", "Fact"), ("Response", "Reply")]:
        page.get_by_label(f"{role} column").fill(column)
    press(page, "Start training")
    expect(page.locator("form.actions")).to_contain_text("mine")
    check(page, "finetune-started")
