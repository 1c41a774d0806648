"""Checks the equations in Markdown exactly as they are printed."""

import gc
import os


def use_one_blas_thread() -> None:
    """Call before NumPy loads. The matrices are tiny, so threads would only fight the workers."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def collect_garbage_rarely() -> None:
    """For a process of our own. Importing and reading make many objects, and free few."""
    gc.set_threshold(200_000, 20, 20)
