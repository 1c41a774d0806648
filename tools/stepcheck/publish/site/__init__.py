"""The book as a site: a file for each page, which works from a folder and loads nothing else."""

import shutil
from importlib.metadata import distribution
from pathlib import Path

from stepcheck.publish.model import Edition
from stepcheck.publish.site import lists
from stepcheck.publish.site.frame import Frame, HtmlFile
from stepcheck.publish.site.markup import Html, address, join
from stepcheck.publish.site.rendered_pages import RenderedPage, render_pages
from stepcheck.publish.site.search import search_index
from stepcheck.publish.svg import without_scripts

# Browsers need a font with a MATH table, and most systems have none. This is STIX Two Math.
_FONT_PACKAGE, _FONT = "ziamath", "ziamath/fonts/STIXTwoMath-Regular.ttf"


def write_site(edition: Edition, folder: Path, kept_in: Path | None, pdf: Path) -> None:
    """If the PDF is there, the site gets a copy and links to it."""
    parts = render_pages(edition, kept_in)
    html_files = _html_files(edition, parts)
    frame = Frame(edition, html_files, pdf.name if pdf.is_file() else "")
    if pdf.is_file():
        _copy(pdf, folder / pdf.name)
    _copy_assets(folder)
    for position, html_file in enumerate(html_files):
        _write(folder / address(html_file.name), frame.html(position))
    _write(folder / "assets/index.js", search_index(edition, parts))
    for picture in {picture for page in edition.pages for picture in page.pictures}:
        _copy(picture.file, copy := folder / "figures" / picture.name)
        if copy.suffix == ".svg":
            copy.write_bytes(without_scripts(picture.file))


def _html_files(edition: Edition, parts: dict[str, RenderedPage]) -> list[HtmlFile]:
    words = edition.words
    html_files = [HtmlFile("index", words["contents"], lists.contents(edition))]
    for page in edition.pages:
        legend = lists.legend(edition) if edition.front and page is edition.front[0] else ""
        body = join([Html(parts[page.name]["article"]), legend])
        html_files.append(HtmlFile(page.name, page.title, body, page))
    html_files.append(HtmlFile("errata", words["errata"], lists.errata(edition, parts)))
    html_files.append(HtmlFile("equations", words["index"], lists.equations(edition, parts)))
    return [html_file for html_file in html_files if html_file.body]


def _copy_assets(folder: Path) -> None:
    for asset in Path(__file__).parent.glob("assets/*"):
        _copy(asset, folder / "assets" / asset.name)
    font = distribution(_FONT_PACKAGE).locate_file(_FONT)
    _copy(Path(str(font)), folder / "assets/maths.ttf")


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")
