"""Whether the frameworks compute on the calling thread alone, which makes it safe to fork."""

import os


def has_one_thread() -> bool:
    # MKL follows OpenMP's setting unless it has its own.
    return os.environ.get("OMP_NUM_THREADS") == os.environ.get("MKL_NUM_THREADS", "1") == "1"
