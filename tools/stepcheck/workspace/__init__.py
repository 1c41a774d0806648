"""The one owner of files, the cache and processes."""

from stepcheck.workspace.files import Verifier, verify_files
from stepcheck.workspace.run import Workspace

__all__ = ["Verifier", "Workspace", "verify_files"]
