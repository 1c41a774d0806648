"""The book as a site: a file for each page, which works from a folder and loads nothing else."""

import shutil
from importlib.resources import files
from pathlib import Path

from stepcheck.publish.model import Edition
from stepcheck.publish.site import lists
from stepcheck.publish.site.frame import Frame, Leaf
from stepcheck.publish.site.markup import Html, address, join
from stepcheck.publish.site.shares import Share, shares_of

_MATHJAX = (
    "tex-chtml.js",
    "input/tex/extensions/boldsymbol.js",
    "input/tex/extensions/textmacros.js",
    "output/chtml/fonts/woff-v2/*.woff",
)


def write_site(edition: Edition, folder: Path, kept_in: Path | None) -> None:
    shares = shares_of(edition, kept_in)
    leaves = _leaves(edition, shares)
    frame = Frame(edition, leaves)
    _copy_assets(folder)
    for position, leaf in enumerate(leaves):
        _write(folder / address(leaf.name), frame.html(position))
    _write(folder / "assets/index.js", lists.search_index(edition, shares))
    for picture in {picture for page in edition.pages for picture in page.pictures}:
        _copy(picture.file, folder / "figures" / picture.name)


def _leaves(edition: Edition, shares: dict[str, Share]) -> list[Leaf]:
    words = edition.words
    leaves = [Leaf("index", words["contents"], lists.contents(edition))]
    for page in edition.pages:
        legend = lists.legend(edition) if edition.front and page is edition.front[0] else ""
        body = join([Html(shares[page.name]["article"]), legend])
        leaves.append(Leaf(page.name, page.title, body, page))
    leaves.append(Leaf("errata", words["errata"], lists.errata(edition, shares)))
    leaves.append(Leaf("equations", words["index"], lists.equations(edition, shares)))
    return [leaf for leaf in leaves if leaf.body]


def _copy_assets(folder: Path) -> None:
    for asset in Path(__file__).parent.glob("assets/*"):
        _copy(asset, folder / "assets" / asset.name)
    mathjax = Path(str(files("mathjax"))) / "static/mathjax"
    _copy(mathjax / "LICENSE", folder / "mathjax/LICENSE")
    for pattern in _MATHJAX:
        for file in (mathjax / "es5").glob(pattern):
            _copy(file, folder / "mathjax" / file.relative_to(mathjax / "es5"))


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")
