"""Names every test that ctest's last run skipped: skips.py BUILD [--expect PATTERN]...

With --expect it fails unless each "ENTRY/TEST: REASON" matches one of the shell patterns.
"""
import argparse
import fnmatch
import re
import sys
from pathlib import Path

# The first is written by run.py and by skipped_test(), the second by cmocka.
MARK = re.compile(r"(?m)^SKIPPED (\S+): (.*)$|^\[  SKIPPED \] (\w+)$")
NO_REASON = "no reason given"


def skips(build):
    logs = build / "Testing/Temporary"
    _, *parts = re.split(r"(?m)^\d+/\d+ Test: (.*)$", (logs / "LastTest.log").read_text("utf-8", "replace"))
    found = {entry: {f"{entry}/{mark[1] or mark[3]}: {mark[2] or NO_REASON}" for mark in MARK.finditer(text)}
             for entry, text in zip(parts[::2], parts[1::2])}
    not_run = logs / "LastTestsDisabled.log"
    for entry in re.findall(r"(?m)^\d+:(.*)$", not_run.read_text() if not_run.exists() else ""):
        found[entry] = found.get(entry) or {f"{entry}/all: {NO_REASON}"}
    return sorted(set().union(*found.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--expect", action="append", metavar="PATTERN")
    arguments = parser.parse_args()
    listed = [skip for skip in skips(arguments.build)
              if not any(fnmatch.fnmatchcase(skip, pattern) for pattern in arguments.expect or ())]
    if listed:
        print("Skipped, and not expected to be:" if arguments.expect else "Skipped:", *listed, sep="\n  ")
    return 1 if listed and arguments.expect else 0


sys.exit(main())
