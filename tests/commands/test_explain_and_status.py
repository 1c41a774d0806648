"""`stepcheck explain` and `stepcheck status`."""


def test_explain_shows_the_reading(example, run):
    status, told = run("explain", f"{example / '1.2.md'}:29")
    assert status == 0
    for piece in (
        "(m_1 * m_2) / (2 * M)",
        "is a scalar",
        "uses M := (m_1 + m_2)",
        "given",
        "m_1 = ",
    ):
        assert piece in told
    assert run("explain", f"{example / '1.2.md'}:2")[0] == 2


def test_status_counts_and_lists(example, run, change):
    change(example / "book.toml", "\n", "\ntotal_exercises = 9\n[editions.ja]\n")
    change(example / "1.2.md", "&\\ge 0.", "&\\ge 0. % skip: later")
    (example / "1.1.ja.md").write_text("古い訳")
    status, told = run("status")
    assert status == 0
    for piece in ("Exercises: 2 of 9", "6 of 7", "skipped: later", "1.1.ja.md: stale"):
        assert piece in told
