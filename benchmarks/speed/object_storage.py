"""How quickly a day's run resumes from object storage."""

import tempfile
import time
from pathlib import Path

import evoray as er
from benchmarks.common import publish
from evoray.storage.frames import FRAME
from tests.storage.mock_store import MockStore

SEGMENTS = 86_400
LATENCY = 0.02


def search(budget, run_dir):
    searcher = er.searchers.PSO(population=100)
    box = er.Box([-5.0] * 10, 5.0)
    return er.minimize(lambda x: x @ x, box, searcher, budget, seed=0, run_dir=run_dir)


def upload_one_record_per_segment(folder):
    MockStore.objects["run/run.json"] = Path(folder, "run.json").read_bytes()
    content, start, number = Path(folder, "journal/00000001.bin").read_bytes(), 0, 0
    while start < len(content):
        end = start + FRAME.size + sum(FRAME.unpack_from(content, start)[:2])
        number += 1
        MockStore.objects[f"run/journal/{number:08d}.bin"], start = content[start:end], end


def journal_objects():
    return sum("journal" in key for key in list(MockStore.objects))


def timed_resume(state, budget, expected):
    objects, started, cpu = journal_objects(), time.perf_counter(), time.process_time()
    result = search(budget, "mock://client/run")
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    assert result.history[:SEGMENTS].equals(expected)
    times = {"Resume": f"{seconds:.1f} s", "CPU time": f"{cpu:.1f} s"}
    return {"Journal": state, "Objects": f"{objects:,}", **times}


def main():
    with tempfile.TemporaryDirectory() as folder:
        expected = search(SEGMENTS, folder).history
        upload_one_record_per_segment(folder)
    MockStore.latency = LATENCY
    rows = [timed_resume("Never merged, as 0.1.0 left it", SEGMENTS + 100, expected)]
    run = er.storage.RunFolder("mock://client/run")
    with run.open(run.location, run.kind, run.settings) as writer:
        writer.append({"event": "idle"})
        while journal_objects() > 200:  # A live writer removes what its packs have replaced.
            time.sleep(1)
    rows.append(timed_resume("Merged, as a writer keeps it", SEGMENTS + 200, expected))
    publish(
        "Resuming from object storage",
        f"""A `pso` search of {SEGMENTS:,} evaluations, each uploaded as a segment of its own, is
replayed and extended by 100. The store is a mock in memory, where each request and each page of
1,000 names takes {LATENCY * 1000:.0f} ms. A real client adds its own CPU time per request.""",
        rows,
    )


if __name__ == "__main__":
    main()
