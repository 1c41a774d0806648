import pytest

from stepcheck.verify.judge import Judge
from stepcheck.workspace.run import Workspace


@pytest.fixture
def situation_of(tmp_path):
    """The last step of this text, with all that restricts it."""

    def read(text, declarations):
        path = tmp_path / "notes.md"
        path.write_text(f"```check\n{declarations}\n```\n\n{text}\n", encoding="utf-8")
        document = Workspace().library(path).document(path)
        return Judge(document).situation_of(document.steps[-1])

    return read
