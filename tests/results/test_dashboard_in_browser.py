from playwright.sync_api import expect

STUDY = "from goldstd.models import Study; from tests.results.studies import *; "


def test_the_dashboard_follows_answers_and_choices_by_itself(installation, page):
    installation.serve("--workers", 1)
    installation.sign_up(page)
    installation.python(
        STUDY + "from goldstd.access import create_study; typed_study(create_study('Pets'))"
    )
    page.goto(f"{installation.url}/studies/pets/results/")
    scope = page.locator(".scope")
    expect(scope).to_contain_text("2 test items", timeout=120_000)

    installation.python(STUDY + "answer(add_items(Study.objects.get(), 1)[0], 'intuition', *TYPED)")
    expect(scope).to_contain_text("3 test items", timeout=240_000)

    page.get_by_text("Change the split").click()
    page.get_by_label("Average").select_option("image")
    expect(scope).to_contain_text("averaged over images", timeout=120_000)
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
