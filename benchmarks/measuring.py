"""Time and memory. The memory figures need Linux."""

import os
import sys
import time
from pathlib import Path

SALTIC = (sys.executable, "-m", "saltic")


def times_ms(call, arguments):
    times = []
    for argument in arguments:
        started = time.perf_counter()
        call(argument)
        times.append(1000 * (time.perf_counter() - started))
    return times


def cpu_s():
    """Of this process, and of the worker processes that have ended."""
    return sum(os.times()[:4])


def memory_mb(pid, kind="RssAnon"):
    """By default without mapped files, whose pages the system takes back when it needs them."""
    status = Path(f"/proc/{pid}/status").read_text()
    kibibytes = (status.partition(f"{kind}:")[2] or "0").split()[0]  # a zombie has none
    return int(kibibytes) * 1024 / 1e6
