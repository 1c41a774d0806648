"""The fonts of the extra `stepcheck[ja]`, if it is installed."""

from importlib.util import find_spec
from pathlib import Path

JAPANESE_SERIF = "Noto Serif JP"
_PACKAGES = ("pylopdf_fonts_jp", "noto_cjk_sans_jp_bold")


def japanese_font_folders() -> list[Path]:
    packages = filter(None, map(find_spec, _PACKAGES))
    return [Path(folder) for one in packages for folder in one.submodule_search_locations or ()]
