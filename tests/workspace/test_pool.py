"""Work that is shared among processes."""

import os
import subprocess
import sys
from threading import Thread

import pytest

from stepcheck.workspace import Workspace
from stepcheck.workspace.pool import across_cores

SPRING, TYPO = "&= -m \\omega^2 A", "&= -m \\omega A"


@pytest.fixture
def pooled(monkeypatch):
    monkeypatch.setattr("stepcheck.workspace.pool._cores", lambda: 2)
    monkeypatch.setattr("stepcheck.workspace.pool.SECONDS_PER_WORKER", 1e-9)


def add_python(book, body):
    (book / "book.toml").write_text('title = "Notes"\npython = true')
    block = f"import os, time\ndef same(left, right):\n    {body}\n    return left() == right()"
    (book / "a.md").write_text(f"$1 = 2 % by same$\n\n```python check\n{block}\n```\n")


def test_a_pool_gives_the_same_verdicts_in_the_same_order(
    example, run, change, request, monkeypatch
):
    change(example / "1.1.md", SPRING, TYPO)
    alone = run("check", "--json", "--no-cache", example)
    request.getfixturevalue("pooled")
    monkeypatch.delattr("stepcheck.verify.examination.Examination")  # only workers can check now
    assert run("check", "--json", example) == alone
    assert alone[0] == 1


def test_the_longest_tasks_are_begun_first(pooled, monkeypatch):
    def in_pool(job, state, tasks, workers):
        return ((task, job(state, task)) for task in tasks)

    monkeypatch.setattr("stepcheck.workspace.pool._in_pool", in_pool)
    assert list(across_cores(pow, 2, {1: 3.0, 2: 9.0, 3: 5.0})) == [(2, 4), (3, 8), (1, 2)]


def test_a_small_book_starts_no_pool(example, run, monkeypatch):
    monkeypatch.setattr("stepcheck.workspace.pool._cores", lambda: 8)
    monkeypatch.delattr("stepcheck.workspace.pool._in_pool")
    assert run("check", example)[0] == 0


def test_the_files_of_a_worker_that_dies_are_still_checked(example, run, pooled):
    add_python(example, f"os.getpid() == {os.getpid()} or os._exit(1)")
    status, told = run("check", example)
    assert (status, "1 false" in told) == (1, True)


def test_workers_end_when_their_parent_is_killed(example):
    add_python(example, "print('begun', flush=True); time.sleep(100)")
    code = (
        "import stepcheck.cli, stepcheck.workspace.pool as pool\n"
        "pool._cores, pool.SECONDS_PER_WORKER = lambda: 2, 1e-9\n"
        "stepcheck.cli.console()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code, "check", "."], stdout=subprocess.PIPE
    ) as parent:
        assert parent.stdout.readline().strip() == b"begun"
        parent.kill()
        # The workers share this pipe, so it ends only when they have.
        assert parent.communicate(timeout=30)[0] == b""


def test_a_thread_gets_the_same_proofs_as_the_main_one(example):
    found = []

    def prove():
        reports = Workspace(prove=True, cached=False).reports([example / "1.1.md"])
        found.append([outcome.verdict for report in reports for outcome in report.outcomes])

    threads = [Thread(target=prove) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    prove()
    assert found[0] == found[1] == found[2]
    assert "proved" in found[0]
