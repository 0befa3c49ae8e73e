#!/usr/bin/env python3
"""Validate `usdlook check --format sarif` against the JSON schema of SARIF 2.1.0.

    sarif_vs_schema.py USDLOOK SCHEMA PATH...

The paths are checked in one run, and must draw each kind of result that is written differently.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from jsonschema import FormatChecker
from jsonschema.validators import validator_for

FILE_KINDS = {".usda": "in a text layer", ".usdc": "in a binary layer", ".wesl": "in a shader"}
OPTIONAL_PARTS = {"fixes": "with a fix", "relatedLocations": "with a related location"}


def missing_kinds(results: list[Any]) -> list[str]:
    """The kinds of result that the log has none of, and of which its validity so proves nothing."""
    suffixes = set()
    for result in results:
        for location in result["locations"]:
            suffixes.add(Path(location["physicalLocation"]["artifactLocation"]["uri"]).suffix)
    missing = [kind for suffix, kind in FILE_KINDS.items() if suffix not in suffixes]
    for key, kind in OPTIONAL_PARTS.items():
        if not any(result.get(key) for result in results):
            missing.append(kind)
    return missing


def main() -> int:
    usdlook, schema_file, *paths = sys.argv[1:]
    schema = json.loads(Path(schema_file).read_bytes())
    # Naming the formats makes it an error, rather than a silent pass, if the package that checks them is absent.
    validator = validator_for(schema)(schema, format_checker=FormatChecker(["uri", "uri-reference"]))
    checked = subprocess.run([usdlook, "check", "--format=sarif", *paths], stdout=subprocess.PIPE, check=False)
    log = json.loads(checked.stdout)

    faults = [f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(log)]
    if faults:
        print(*faults, sep="\n")
        return 1
    results = log["runs"][0]["results"]
    if missing := missing_kinds(results):
        print(f"The paths draw no finding {', and none '.join(missing)}")
        return 1
    print(f"The log of {len(results)} findings is valid SARIF")
    return 0


if __name__ == "__main__":
    sys.exit(main())
