"""Claims become verdicts."""

from stepcheck.verify.files import Verifier, verify_files

__all__ = ["Verifier", "verify_files"]
