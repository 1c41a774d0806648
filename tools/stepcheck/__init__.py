"""Checks the equations in Markdown exactly as they are printed."""

import os


def use_one_blas_thread() -> None:
    """Call before NumPy loads. The matrices are tiny, so threads would only fight the workers."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
