"""Running `saltic` as a real process, in bad surroundings."""

import ctypes
import os
import resource
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

_PATH = os.pathsep.join(map(str, (Path(__file__).parent / "site", Path(__file__).parents[2])))
_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE = 24, 1
_PRIVATE_MOUNTS = ("unshare", "--user", "--map-root-user", "--mount")
# Moves the folder $1 to a disk with $2 kB free, runs the rest, and moves it back.
_ON_A_SMALL_DISK = """
    set -e; folder=$1; room=$2; shift 2
    mv "$folder" "$folder.aside"; mkdir "$folder"
    mount -t tmpfs -o size=16m tmpfs "$folder"
    cp -a "$folder.aside/." "$folder"
    free=$(df -k --output=avail "$folder" | tail -1)
    head -c $(((free - room) * 1024)) /dev/zero > "$folder/.filler"
    status=0; "$@" || status=$?
    rm -r "$folder/.filler" "$folder.aside"; cp -a "$folder" "$folder.aside"
    umount -l "$folder"; rmdir "$folder"; mv "$folder.aside" "$folder"
    exit $status
"""


def start(*words, program=("-m", "saltic"), through=(), before=None, **variables):
    """`variables` are added to the environment, where site/sitecustomize.py reads `FAULT_*`."""
    environment = os.environ | {"PYTHONPATH": _PATH, "SALTIC_WORKERS": "1"}
    return subprocess.Popen(
        [*map(str, through), sys.executable, *program, *map(str, words)],
        env=environment | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=before,
    )


def finish(process):
    """Its children share its stderr, so this also waits for all of them to end."""
    output = process.communicate()
    return subprocess.CompletedProcess(process.args, process.returncode, *output)


def run(*words, **options):
    return finish(start(*words, **options))


def succeeded(result):
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr
    return result.stdout


def error_of(result):
    """The one line with which a command failed. Only progress may come before it."""
    assert result.returncode == 1, result.stderr
    *progress, error = result.stderr.splitlines()
    assert all(line.partition(": ")[2][:1].isdigit() for line in progress), result.stderr
    assert error.startswith("Error: ")
    return error


@contextmanager
def read_only(folder):
    """Gives the options under which a command cannot write in `folder`, even as root."""

    def obey_permissions():
        ctypes.CDLL(None).prctl(_PR_CAPBSET_DROP, _CAP_DAC_OVERRIDE, 0, 0, 0)

    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        yield {"before": obey_permissions if os.geteuid() == 0 else None}
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


def nearly_full(folder, room_kb):
    """The options under which a command finds only this much room in `folder`.

    That takes a mount of its own. Where those are forbidden, the room is that of each file.
    """
    if _may_mount():
        return {"through": [*_PRIVATE_MOUNTS, "sh", "-c", _ON_A_SMALL_DISK, "sh", folder, room_kb]}
    limit = room_kb * 1024
    return {
        "before": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        "PYTHONDONTWRITEBYTECODE": 1,
    }


@cache
def _may_mount():
    trial = f"{' '.join(_PRIVATE_MOUNTS)} mount -t tmpfs tmpfs /mnt"
    return not subprocess.run(trial, shell=True, capture_output=True).returncode
