"""What the head packs for a mirror, applied without a cluster. `scenario.py` has the real one."""

import zipfile
from pathlib import Path
from types import SimpleNamespace

from evoray.cluster.jobs import on_head
from evoray.cluster.jobs.mirror import Mirror


def test_only_new_bytes_travel_and_they_stay_inside_the_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(on_head, "PART_BYTES", 100)
    run, sent = tmp_path / "run", {}
    mirror = Mirror(None, lambda: SimpleNamespace(run=str(run)))
    mirror.location = str(copy := tmp_path / "here" / "copy")

    def travelled(**others):
        sizes = []
        while pieces := on_head._changes(run, sent) | others:
            with zipfile.ZipFile(tmp_path / "part.zip", "w") as packed:
                for name, content in (pieces | {on_head.KNOWN: "{}"}).items():
                    packed.writestr(name, content)
            mirror._apply(tmp_path / "part.zip")
            sizes, others = [*sizes, sum(map(len, pieces.values()))], {}
        return sizes

    assert travelled() == []
    (run / "journal").mkdir(parents=True)
    segment, status = run / "journal/00000001.bin", run / "status.json"
    segment.write_bytes(bytes(range(230)))
    status.write_text("first")
    (run / "writer.lock").write_text("x")
    assert (travelled(), travelled()) == ([100, 100, 35], [])
    segment.write_bytes(bytes(range(237)))
    status.write_text("second")
    assert travelled() == [13]
    travelled(**dict.fromkeys(["0/../out", "0/journal/../../out", f"0/{tmp_path}/out"], b"x"))
    files = {p.relative_to(copy): p.read_bytes() for p in copy.parent.rglob("*") if p.is_file()}
    assert files == {Path("status.json"): b"second", segment.relative_to(run): bytes(range(237))}
    assert not (tmp_path / "out").exists()
