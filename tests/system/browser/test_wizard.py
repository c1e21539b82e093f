import csv

from openpyxl import Workbook
from playwright.sync_api import expect

from tests.factories import rows
from tests.system.browser.steps import check, press

SHEET = [
    ["Диалоги за май"],
    ["Диалог", "Факт", "Стиль", "Заметка"],
    ["Любишь птиц?", "Совы летают бесшумно.", "вежливо", "проверить"],
    ["Был в Риме?", "Рим стоит на Тибре.", "кратко", "готово"],
]


def write_files(folder):
    """A spreadsheet with a title and no ids, and an outputs.csv in each of three folders."""
    book = Workbook()
    for row in SHEET:
        book.active.append(row)
    book.save(folder / "диалоги.xlsx")
    for name in "abc":
        (folder / name).mkdir()
        with (folder / name / "outputs.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["Ответ", "Время"], [f"{name} on owls", 7], [f"{name} on Rome", 9]])


def choose_file(page, field, path):
    with page.expect_navigation():
        field.set_input_files(path)


def expect_mistake(field, words):
    expect(field).to_have_attribute("aria-invalid", "true")
    expect(field.page.locator(f"#{field.get_attribute('id')}_error")).to_contain_text(words)


def test_foreign_columns_three_files_of_one_name_and_a_mistake_at_each_step(site, visit):
    write_files(site.folder)
    site.serve()
    page = visit(site.run("account").strip())
    press(page, "New experiment")

    choose_file(page, page.get_by_label("Contexts", exact=True), site.folder / "диалоги.xlsx")
    page.get_by_label("Name", exact=True).fill("may")
    page.get_by_label("Use Диалог as").select_option("Conversation")
    page.get_by_label("Use Факт as").select_option("Knowledge")
    page.get_by_label("Use Стиль as").select_option("Knowledge")
    press(page, "Next")
    expect_mistake(page.get_by_label("Use Стиль as"), "'Факт' is the knowledge already")
    check(page, "data-mistake")
    page.get_by_label("Use Стиль as").select_option("Other text")
    page.get_by_label("Who reads Стиль").select_option("Model only")
    press(page, "Save and check")
    expect(page.locator(".prompt")).to_contain_text("Стиль: вежливо")
    check(page, "data-foreign")
    press(page, "Next")

    system = page.get_by_role("region", name="System 2")
    system.get_by_text("More knobs").click()
    system.get_by_text("Steering vector").click()
    system.get_by_label("Strength").fill("strong")
    (site.folder / "mine.txt").write_text("Is it?\n")
    choose_file(page, system.get_by_label("Or toward a file's lines"), site.folder / "mine.txt")
    expect_mistake(system.get_by_label("Strength"), "number")
    expect(system.get_by_label("Toward", exact=True)).to_have_value("mine.txt")
    check(page, "systems-knobs")

    press(page, "Remove")
    press(page, "Remove")
    for number, name in enumerate("abc", 1):
        press(page, "imported")
        system = page.get_by_role("region", name=f"System {number}")
        system.get_by_label("Name", exact=True).fill(name)
        choose_file(page, system.get_by_label("Responses", exact=True), site.folder / name / "outputs.csv")
        expect_mistake(system.get_by_label("Responses", exact=True), "no column 'response'")
        system.get_by_label("Column of responses").select_option("Ответ")
    page.get_by_label("Top p").first.fill("9")
    press(page, "Next")
    expect_mistake(page.get_by_label("Top p").first, "1")
    check(page, "systems-mistake")
    page.get_by_label("Top p").first.fill("")
    press(page, "Next")

    raters = page.locator("[name$=raters_per_response]")
    raters.fill("0")
    press(page, "Next")
    expect_mistake(raters, "1")
    raters.fill("2")
    press(page, "Next")

    box = page.get_by_label("The experiment file")
    mistyped = f"sead = 4\n{box.input_value()}"
    box.fill(mistyped)
    press(page, "Launch")
    expect_mistake(box, "Did you mean 'seed'?")
    page.reload()
    expect(box).to_have_value(mistyped)
    check(page, "launch-mistake")
    box.fill(mistyped.replace("sead", "seed"))
    press(page, "Save and check")
    review = page.url
    page.get_by_role("link", name="Discard draft").click()
    check(page, "discard")
    page.goto(review)
    page.get_by_role("button", name="Launch", exact=True).dblclick()
    expect(page.get_by_role("link", name="Responses", exact=True)).to_be_visible()

    site.run("export", "may", "--out", site.folder / "out")
    exported = {(row["item_id"], row["system"], row["response"]) for row in rows(site.folder / "out/responses.csv")}
    assert exported == {
        (item_id, name, f"{name} on {topic}") for name in "abc" for item_id, topic in [("1", "owls"), ("2", "Rome")]
    }
