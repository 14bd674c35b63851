#!/usr/bin/env python3
"""Times place beyond the reading of the machine, for small, middling and large jobs."""
import json
import tempfile
from pathlib import Path

from common import GPUTOPO, heading, row, run, verdict


def snapshot(count: int, switched: bool) -> str:
    node = run(GPUTOPO, "topo", "--demo", "fabric-256", "--format", "json").json()
    dropped = {f"gpu{i}" for i in range(count, 256)}
    if not switched:
        dropped.update(device["id"] for device in node["devices"] if device["kind"] == "nvswitch")
        node["paths"] = []
        for gpu in (device for device in node["devices"] if device["kind"] == "gpu"):
            gpu.update(name="NVIDIA L40S", fabric_ports=None, fabric=None)
    for part, keys in (("devices", ("id",)), ("links", ("a", "b")), ("paths", ("src", "dst"))):
        node[part] = [item for item in node[part] if not dropped.intersection(map(item.get, keys))]
    return json.dumps({**node, "findings": [], "coverage": []})


def milliseconds(*arguments: str) -> float:
    runs = [run(GPUTOPO, *arguments) for _ in range(5)]
    assert not any(each.code for each in runs)
    return 1000 * min(each.seconds for each in runs)


def main() -> None:
    heading(("Machine", "Reading it (ms)", "Slowest N, beyond that (ms)", "Target"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "node.json"
        for count, switched in ((16, True), (16, False), (72, True), (72, False)):
            path.write_text(snapshot(count, switched))
            reading = milliseconds("topo", "--from", str(path), "--format", "gres")
            placing = max(milliseconds("place", str(size), "--from", str(path))
                          for size in (1, 2, 3, 4, 8, count // 2, count - 2, count)) - reading
            row(f"{count} GPUs on {'NVSwitches' if switched else 'PCIe'}", f"{reading:.0f}",
                f"{placing:.0f}", verdict("100 ms", placing < 100))


if __name__ == "__main__":
    main()
