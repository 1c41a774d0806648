"""Every page of the manual itself."""

from pathlib import Path

import pytest

from stepcheck.manuscript import read_settings

MANUSCRIPT = Path(__file__).parents[2] / "manuscript"
SETTINGS = read_settings(MANUSCRIPT)
PLACES = """() => [
  [...document.links].map((link) => link.href),
  [...document.querySelectorAll("[id]")].map((element) => `${location.href}#${element.id}`),
]"""


@pytest.fixture(scope="module")
def site(publish):
    return publish(MANUSCRIPT)


@pytest.mark.parametrize("language", [SETTINGS.language, *SETTINGS.editions])
def test_no_page_has_a_clipped_formula_a_dead_link_or_a_sideways_scroll(reader, site, language):
    faults, links = {}, set()
    places = {path.as_uri() for path in site.glob("*/*.html")}
    for path in sorted((site / language).glob("*.html")):
        page = reader.open(path)
        faults[path.name] = reader.faults()
        hrefs, anchors = page.evaluate(PLACES)
        links.update(href for href in hrefs if href.startswith("file:"))
        places.update(anchors)
    assert "notation.html" in faults
    assert {name: found for name, found in faults.items() if found} == {}
    assert links - places == set()
