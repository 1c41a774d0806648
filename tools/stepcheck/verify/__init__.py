"""Claims become verdicts."""

from stepcheck.verify.files import Verifier, probe, verify_files

__all__ = ["Verifier", "probe", "verify_files"]
