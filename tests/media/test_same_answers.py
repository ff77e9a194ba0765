"""One object, taught as different devices would have recorded it."""

import pytest

from tests.media.making import ffmpeg
from whatsit.model.example import Example
from whatsit.model.media.reading import read_frames, read_recording

TO_HLG = "format=gbrp,zscale=tin=bt709:pin=bt709:npl=203:p=bt2020:m=bt2020nc:t=arib-std-b67:r=tv,format=yuv420p10"


@pytest.fixture(scope="module")
def recordings(drawn, tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("devices"), drawn / "videos/teach/cup/0.mp4"
    x265 = ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "log-level=error:keyint=30"]
    ffmpeg("-i", source, "-vf", TO_HLG, *x265, "-crf", 22, folder / "hdr.mov")
    ffmpeg("-i", source, "-vf", "transpose=cclock", "-preset", "veryfast", "-g", 30, folder / "sideways.mp4")
    turned = bytearray((folder / "sideways.mp4").read_bytes())
    matrix = turned.rindex(b"tkhd", 0, turned.rindex(b"vmhd")) + 44
    turned[matrix : matrix + 20] = b"".join((n << 16).to_bytes(4, signed=True) for n in (0, 1, 0, -1, 0))
    (folder / "turned.mp4").write_bytes(turned)
    ffmpeg(
        "-i", source, "-an", "-c:v", "libvpx", "-deadline", "realtime", "-b:v", "2M", "-live", 1, folder / "web.webm"
    )
    return [read_recording(path) for path in (source, folder / "hdr.mov", folder / "turned.mp4", folder / "web.webm")]


@pytest.mark.parametrize("checkpoint", ["baseline", "default"])
def test_hdr_turned_and_webm_give_the_same_answers(request, checkpoint, recordings, drawn):
    recognizer = request.getfixturevalue(checkpoint)
    box = recognizer.learn([Example(read_recording(drawn / "videos/teach/box/0.mp4"))]).features
    later = {name: drawn / f"videos/later/{name}.mp4" for name in ("box", "cup")}
    frames = [(name, frame) for name, path in later.items() for frame in list(read_frames(path, 480))[::40]]
    for recording in recordings:
        assert (recording.width, recording.height) == (640, 480)
        memory = recognizer.remember({"box": box, "cup": recognizer.learn([Example(recording)]).features})
        bests = [recognizer.recognize(memory, frame).best for _, frame in frames]
        assert [best and best.id for best in bests] == [name for name, _ in frames]
