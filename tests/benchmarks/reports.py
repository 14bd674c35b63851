#!/usr/bin/env python3
"""Times and sizes the reports of a simulated machine of 256 GPUs with a result for every pair."""
import struct
import tempfile
from pathlib import Path

from common import GPUTOPO, heading, row, run, verdict

DEMO = ("--demo", "fabric-256")


def report(title: str, path: Path, *source: str) -> None:
    done = run(GPUTOPO, "report", *source, "-o", str(path))
    assert done.code == 0
    if path.suffix == ".png":
        sides = struct.unpack(">II", path.read_bytes()[16:24])
        size = "{:,} x {:,} pixels".format(*sides)
        target = verdict("8,000 pixels, 5 s, 300 MiB",
                         max(sides) <= 8000 and done.seconds < 5 and done.peak_mib < 300)
    else:
        size = f"{path.stat().st_size / 1e6:.2f} MB"
        target = verdict("3 MB", path.stat().st_size < 3e6)
    row(title, size, f"{done.seconds:.1f}", f"{done.peak_mib:.0f}", target)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        snapshot = str(folder / "node.json")
        assert run(GPUTOPO, "bench", *DEMO, "-o", snapshot).code == 0
        heading(("Report of 256 simulated GPUs", "Size", "Seconds", "MiB", "Target"))
        report("PNG from a snapshot", folder / "node.png", "--from", snapshot)
        report("PNG of the brief", folder / "brief.png", "--brief", "--from", snapshot)
        report("HTML", folder / "node.html", "--from", snapshot)
        report("PNG, simulating every copy first", folder / "demo.png", *DEMO)


if __name__ == "__main__":
    main()
