"""WCAG 2.1 AA, as far as a program can check it."""

from axe_playwright_python.base import AXE_SCRIPT

WCAG_21_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]
# What a narrow window can change: a table that scrolls must be in reach of the keyboard.
_WHEN_NARROW = ["scrollable-region-focusable"]
# Playwright is slow to hand over a large object, so what passed is only counted.
_RUN = """runOnly => axe.run({runOnly, resultTypes: ["violations"]})
    .then(found => ({passes: found.passes.length, violations: found.violations}))"""


def faults_of(page):
    """What axe finds on the open page, and whether it fits the 320 pixels of criterion 1.4.10."""
    page.evaluate(f"() => {{ {AXE_SCRIPT} }}")
    found = page.evaluate(_RUN, WCAG_21_AA)
    assert found["passes"]
    size = page.viewport_size
    page.set_viewport_size({"width": 320, "height": size["height"]})
    violations = found["violations"] + page.evaluate(_RUN, _WHEN_NARROW)["violations"]
    fits = page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.set_viewport_size(size)
    faults = [
        f"{rule['id']}: {node['html'][:120]}" for rule in violations for node in rule["nodes"]
    ]
    return faults if fits else [*faults, "wider than 320 pixels"]
