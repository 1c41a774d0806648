"""The one owner of files, the cache and processes."""

from stepcheck.workspace.files import Verifier, verify_files

__all__ = ["Verifier", "verify_files"]
