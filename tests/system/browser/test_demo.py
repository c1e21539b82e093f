import re

from playwright.sync_api import expect

from tests.services import until
from tests.system.browser.steps import begin, save


def test_the_demo_goes_from_nothing_to_interim_results(sites, visit):
    site = sites()
    site.serve("demo", "--model", "HuggingFaceTB/SmolLM2-135M-Instruct")
    admin, rater, *others = until(lambda: len(found := re.findall(r"http://\S+", site.output())) == 4 and found)
    page = visit(rater)
    begin(page)
    for done in range(2):
        expect(page.get_by_text(f"{done} of 12 done")).to_be_visible()
        save(page, "".join(f"y{1 + n}{5 - n}" for n in range(page.locator(".head").count())))
    page = visit(admin)
    page.get_by_role("link", name="Results").click()
    page.get_by_role("button", name="Show interim results").click()
    expect(page.locator(".overview").first).to_contain_text("informativeness")
    page.get_by_role("heading", name="informativeness").click()
    expect(page.get_by_text("Means of informativeness")).to_be_visible()
    assert len(others) == 2
    assert "knoblab delete demo" in site.run("demo", "--model", "google/flan-t5-small", code=1)
