import re
from pathlib import Path

from whatsit.model.media import jpeg
from whatsit.model.media.reading import read_frames


def test_the_example_in_the_docs_runs(drawn, tmp_path, monkeypatch, capsys):
    files = {"keys.mp4": "teach/cup/0.mp4", "sweep.mp4": "later/cup.mp4"}
    for name, source in files.items():
        (tmp_path / name).symlink_to(drawn / "videos" / source)
    (tmp_path / "room.jpg").write_bytes(jpeg.encode(next(read_frames(tmp_path / "sweep.mp4", 640))))
    page = (Path(__file__).parents[2] / "docs/embedding.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    photo, *frames = capsys.readouterr().out.splitlines()
    assert photo == "my keys"
    assert len(frames) > 30
    assert all(line.startswith("my keys") and "Box(" in line for line in frames)
