"""The book as a site: a file for each page, which works from a folder and loads nothing else."""

import shutil
from importlib.resources import files
from pathlib import Path

from stepcheck.publish.model import Edition
from stepcheck.publish.pandoc import convert
from stepcheck.publish.site import lists
from stepcheck.publish.site.article import Article, address
from stepcheck.publish.site.frame import Frame, Leaf
from stepcheck.publish.site.markup import Html, block

_MATHJAX = (
    "tex-chtml.js",
    "input/tex/extensions/boldsymbol.js",
    "input/tex/extensions/textmacros.js",
    "output/chtml/fonts/woff-v2/*.woff",
)
_CUT = Html("<!-- next page -->")


def write_site(edition: Edition, folder: Path) -> None:
    pages = {page.name: page for page in edition.pages}
    articles = [Article(edition, pages, page) for page in edition.pages]
    leaves = _leaves(edition, articles, Article(edition, pages, None))
    blocks = [part for leaf in leaves for part in (*block(_CUT), *leaf.blocks)]
    bodies = convert(blocks, "html", "--wrap=none").split(_CUT)[1:]
    frame = Frame(edition, leaves)
    _copy_assets(folder)
    for position, (leaf, body) in enumerate(zip(leaves, bodies, strict=True)):
        _write(folder / address(leaf.name), frame.html(position, Html(body)))
    _write(folder / "assets/index.js", lists.search_index(edition))
    for picture in {picture for article in articles for picture in article.pictures}:
        _copy(picture.file, folder / "figures" / picture.name)


def _leaves(edition: Edition, articles: list[Article], appendix: Article) -> list[Leaf]:
    words = edition.words
    leaves = [Leaf("index", words["contents"], lists.contents(edition))]
    for article, page in zip(articles, edition.pages, strict=True):
        blocks = article.page(page)
        if edition.front and page is edition.front[0]:
            blocks += block(lists.legend(edition))
        leaves.append(Leaf(page.name, page.title, blocks, page))
    leaves.append(Leaf("errata", words["errata"], lists.errata(appendix)))
    leaves.append(Leaf("equations", words["index"], lists.equations(appendix)))
    return [leaf for leaf in leaves if leaf.blocks]


def _copy_assets(folder: Path) -> None:
    for asset in Path(str(files(__package__))).glob("assets/*"):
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
