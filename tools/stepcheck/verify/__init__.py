"""Claims become verdicts."""

from stepcheck.verify.files import fingerprint, probe, verify_files

__all__ = ["fingerprint", "probe", "verify_files"]
