"""`stepcheck new`."""


def test_a_new_book_and_a_new_exercise_pass_and_overwrite_nothing(example, run, change):
    assert run("new", "1.3") == (0, f"Wrote {example / '1.3.md'}\n")
    assert run("check", example)[0] == 0
    change(example / "1.3.md", "A short", "My")
    assert run("new", "1.3")[0] == run("new", "--book", example)[0] == run("new", "../x")[0] == 2
    assert "My name" in (example / "1.3.md").read_text()


def test_a_new_exercise_goes_into_its_chapter(example, run):
    (example / "05-waves").mkdir()
    run("new", "5.3")
    assert (example / "05-waves/5.3.md").is_file()


def test_existing_notes_become_a_book(example, run):
    (example / "book.toml").unlink()
    assert run("new", "--book", example) == (0, f"Wrote {example / 'book.toml'}\n")
