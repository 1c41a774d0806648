"""The specimen of every supported command, as a browser draws its MathML."""

import runpy
from io import BytesIO
from pathlib import Path

from PIL import Image

SPECIMENS = runpy.run_path(str(Path(__file__).parents[1] / "publish" / "test_specimen.py"))
CELL, COLUMNS = 150, 20


def test_the_site_prints_different_formulas_differently(reader, publish, tmp_path):
    formulas = SPECIMENS["SPECIMEN"]
    (tmp_path / "book.toml").write_text('title = "Specimen"', encoding="utf-8")
    text = "\n\n".join(f"$${formula}$$" for formula in formulas)
    (tmp_path / "specimen.md").write_text(text, encoding="utf-8")
    # A draft, because these formulas mean nothing.
    page = reader.open(publish(tmp_path, "--draft") / "en/specimen.html")
    page.set_viewport_size({"width": CELL * COLUMNS, "height": 720})
    page.evaluate("document.body.replaceChildren(...document.querySelectorAll('.cells > .tex'))")
    page.add_style_tag(
        content=f"body {{ display: grid; grid: auto-flow {CELL}px / repeat({COLUMNS}, {CELL}px) }}"
        ".tex { grid-area: auto !important; padding: 20px }"
    )
    page.evaluate("document.fonts.ready")
    assert page.locator(".tex").count() == len(formulas)
    sheet = Image.open(BytesIO(page.screenshot(full_page=True)))
    corners = ((n % COLUMNS * CELL, n // COLUMNS * CELL) for n in range(len(formulas)))
    pictures = (sheet.crop((x, y, x + CELL, y + CELL)).tobytes() for x, y in corners)
    assert SPECIMENS["look_alikes"](pictures) == []


def test_every_accent_stands_over_its_letter(reader, publish, tmp_path):
    accents = ["bar", "hat", "tilde", "dot", "vec"]
    (tmp_path / "book.toml").write_text('title = "Accents"', encoding="utf-8")
    text = "\n\n".join(rf"$$\{accent}{{x}}$$" for accent in accents)
    (tmp_path / "accents.md").write_text(text, encoding="utf-8")
    page = reader.open(publish(tmp_path, "--draft") / "en/accents.html")
    page.evaluate("document.fonts.ready")
    boxes = [one.bounding_box() for one in page.locator(".cells mover").all()]
    assert [box["width"] < 16 and box["height"] < 26 for box in boxes] == [True] * len(accents)
