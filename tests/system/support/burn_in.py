"""Watching a burn-in from outside."""
import json
import time
from pathlib import Path

from .product import Snapshot, wait_until


def wait_for_passes(path, passes):
    """Every state of the file that is met on the way must be a whole snapshot."""
    def far_enough():
        node = Snapshot(json.loads(path.read_text())) if path.exists() else None
        return node if node and node["burn_in"]["passes"] >= passes else None
    return wait_until(far_enough, f"{passes} passes in {path.name}")


def own_kib(pid):
    """Its role and its resident memory; None once it is gone."""
    try:
        role = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[1]
        return role, int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0])
    except (OSError, IndexError):
        return None


def children_of(pid):
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                children.append(int(stat.parent.name))
        except (OSError, IndexError):
            pass
    return children


def memory_growth(process, seconds):
    """Follows it to its end. By role, the peak in KiB in the second quarter and in the last."""
    peaks, start = {}, time.monotonic()
    while process.poll() is None:
        quarter = int(4 * (time.monotonic() - start) / seconds)
        main = own_kib(process.pid)
        # A child with the same command line is the short-lived copy that writes the file.
        helpers = [found for found in map(own_kib, children_of(process.pid))
                   if found and found[0].startswith("--")]
        for role, kib in filter(None, (main, *helpers)):
            peaks[role, quarter] = max(peaks.get((role, quarter), 0), kib)
        time.sleep(0.02)
    return {role: (kib, peaks[role, 3]) for (role, quarter), kib in peaks.items() if quarter == 1}
