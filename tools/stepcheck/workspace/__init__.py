"""The one owner of files, the cache and processes."""

from stepcheck.workspace.run import Workspace

__all__ = ["Workspace"]
