"""This measures the time and the memory that a process takes."""

import os
import subprocess
import sys
import time
from pathlib import Path

import click

# A child's peak memory starts at its parent's, so a small process stands between this one and the command.
_MEASURE = """
import collections, itertools, resource, subprocess, sys
with subprocess.Popen(sys.argv[2:], stdout=subprocess.PIPE) as process:
    collections.deque(itertools.islice(process.stdout, int(sys.argv[1]) or None), 0)
status = process.returncode
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def measure(label: str, *arguments: str, package: str = "badgegate_office", lines: int = 0) -> None:
    """Run one command, and print its time, its peak memory, its exit status and any error.

    With `lines`, its output is closed after that many, as a pager would.
    """
    program = f"from {package}.cli import main; main()"
    command = [sys.executable, "-c", _MEASURE, str(lines), sys.executable, "-c", program]
    environment, start = {**os.environ, "BADGEGATE_BACKUP_PASSPHRASE": "three blind mice"}, time.perf_counter()
    done = subprocess.run([*command, *arguments], env=environment, capture_output=True, text=True, check=True)
    status, cpu, megabytes = map(float, done.stdout.split())
    cost = f"{time.perf_counter() - start:6.2f} s, CPU {cpu:5.2f} s, {megabytes:4.0f} MB, exit {status:.0f}"
    click.echo(f"{label:<28}{cost}  {done.stderr.strip().rpartition(chr(10))[2][:100]}")


def mebibytes(pid: int, field: str) -> float:
    """Return a size from a process's status on Linux, such as VmRSS. It is 0 once the process has ended."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status.get(field, "0").split()[0]) / 1024


def cpu_seconds(pid: int) -> float:
    """Return the CPU time that a process has used so far, on Linux."""
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")
