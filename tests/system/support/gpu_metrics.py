"""amdgpu's gpu_metrics file, laid out field by field as the driver's structures are."""
import struct

UNSET = 0xffff
LINKS = "I4H2I"  # the clock locks, the links' widths and speeds, and two activities
# From the header to the first PCIe counter, with C's own padding.
HEADS = {4: "10H2QI" + LINKS, 5: "42H2QI" + LINKS, 6: "6H2Q6I" + LINKS, 7: "6H3Q6I" + LINKS,
         8: "6H3Q6I" + LINKS}
# The start of the driver's list of attributes, from the first that is read.
FIRST_ID = 22
ATTRIBUTES = ("bandwidth_acc", "bandwidth", "recoveries", "replays", "rollovers", "naks_sent",
              "naks_received", "read", "written", "ports")


def fixed(version, values):
    head = struct.calcsize(f"@HBB{HEADS[version]}0Q")
    body = b"".join(struct.pack(f"<{len(values[name])}{code}", *values[name])
                    for name, code in zip(ATTRIBUTES, "QQQQQIIQQH")
                    if (code != "I" or version >= 5) and (code != "H" or version >= 7))
    return b"\7" * (head - 4) + body + b"\7" * 64


def described(values):
    """The widths differ from those of the fixed tables, as a firmware may choose its own."""
    entries = [(0, "B", [70, 71, 72])] + [(FIRST_ID + i, code, values[name])
                                          for i, (name, code) in enumerate(zip(ATTRIBUTES, "QIQIQIIQQH"))]
    return struct.pack("<I", len(entries)) + b"".join(
        struct.pack(f"<Q{len(numbers)}{code}",
                    3 << 24 | "BbHhIiQq".index(code) << 20 | number << 10 | len(numbers), *numbers)
        for number, code, numbers in entries)


def gpu_metrics(version, ports=(UNSET,) * 8, replays=0, megabits=0, read_kib=0, written_kib=0):
    values = {name: [77] for name in ATTRIBUTES}
    values.update(bandwidth=[megabits], replays=[replays], ports=ports,
                  read=[read_kib] * 7 + [2**64 - 1], written=[written_kib] * 7 + [2**64 - 1])
    body = described(values) if version >= 9 else fixed(version, values)
    return struct.pack("<HBB", len(body) + 4, 1, version) + body
