"""Count the test cases in meson's logs, list those that failed or were skipped, and end with the totals."""

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path


def count_program(result: dict[str, str], totals: Counter[str]) -> None:
    output = result.get("stdout") or ""
    failures = len(re.findall(r"^not ok ", output, re.MULTILINE))
    skips = re.findall(r"^ok \d+ (.*# SKIP.*)", output, re.MULTILINE)
    passes = len(re.findall(r"^ok ", output, re.MULTILINE)) - len(skips)
    # A crash, a timeout or an empty run leaves no failed case behind.
    if not failures and (result["result"] not in ("OK", "SKIP") or passes + len(skips) == 0):
        failures = 1
    for skip in skips:
        print(f"{result['name']}: {skip}")
    if failures:
        print(f"{result['name']}: {result['result']}")
        print(re.sub(r"^ok .*\n", "", output, flags=re.MULTILINE), result.get("stderr") or "")
    totals.update(passed=passes, failed=failures, skipped=len(skips))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path, help="testlog.json files")
    parser.add_argument("--no-skips", action="store_true", help="count a skipped case as failed")
    parser.add_argument("--passed", type=int, default=0, help="other checks that passed")
    parser.add_argument("--failed", type=int, default=0, help="other checks that failed")
    arguments = parser.parse_args()
    totals = Counter(passed=arguments.passed, failed=arguments.failed)
    for log in arguments.logs:
        lines = log.read_text().splitlines() if log.exists() else []
        if not lines:
            print(f"{log}: no tests ran")
            totals.update(failed=1)
        for line in lines:
            count_program(json.loads(line), totals)
    if arguments.no_skips:
        totals.update(failed=totals["skipped"])
    elif totals["skipped"]:
        print(f"{totals['skipped']} skipped")
    print(f"{totals['passed']} passed, {totals['failed']} failed")
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
