"""How many CPUs this job was given, which on a cluster or in a container is not all of them."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# Slurm, Grid Engine, PBS, Torque and LSF. None of them need bind a job to its CPUs.
SCHEDULER_VARIABLES = (
    *("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"),
    *("NSLOTS", "NCPUS", "PBS_NUM_PPN", "LSB_DJOB_NUMPROC"),
)
_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def granted_cpus() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    scheduled = (os.environ.get(variable, "") for variable in SCHEDULER_VARIABLES)
    limits = [usable or 1, *map(int, filter(str.isdecimal, scheduled)), *_quotas()]
    return min(limit for limit in limits if limit > 0)


def _quotas() -> Iterator[int]:
    """The CPU quotas of this process's control groups, and of all the groups above them."""
    for line in _read(_MEMBERSHIP).splitlines():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):
            # CentOS 7 lists cpuacct,cpu, but names the folder cpu,cpuacct.
            names = (controllers, ",".join(sorted(controllers.split(","))))
            folder = next(filter(Path.is_dir, (_GROUPS / name for name in names)), _GROUPS) / level
            if not controllers:  # Version 2.
                numbers = _read(folder / "cpu.max").split()
            elif "cpu" in controllers.split(","):
                numbers = [_read(folder / f"cpu.cfs_{part}_us") for part in ("quota", "period")]
            else:
                break
            with suppress(ValueError):  # No such file, or a quota of "max".
                quota, period = map(int, numbers)
                yield math.ceil(quota / period)


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
