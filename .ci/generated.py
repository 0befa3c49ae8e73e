"""The command line of the scripts that generate a table."""

import argparse
import difflib
import sys
from pathlib import Path


def write_or_check(table: Path, wanted: str, description: str | None) -> int:
    """Writes the table, or with --check compares it. Gives the exit status."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--check", action="store_true")
    if not parser.parse_args().check:
        table.write_text(wanted, encoding="utf-8", newline="\n")
        return 0
    found = table.read_text(encoding="utf-8")
    if found == wanted:
        print(f"{table} is up to date")
        return 0
    sys.stdout.writelines(difflib.unified_diff(found.splitlines(True), wanted.splitlines(True), "found", "wanted", n=0))
    print(f"{table} is stale: run .ci/{parser.prog}")
    return 1
