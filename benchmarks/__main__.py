"""Runs every benchmark, each in a process of its own; `--publish` rewrites docs/benchmarks.md."""

import subprocess
import sys
from pathlib import Path


def main():
    failed = []
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        if '__name__ == "__main__"' in path.read_text():
            command = [sys.executable, "-m", f"benchmarks.{path.stem}", *sys.argv[1:]]
            if subprocess.run(command).returncode:
                failed.append(path.stem)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


main()
