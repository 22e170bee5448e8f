"""How many times faster than it plays a 1080p clip is scanned, with the close look, on one core.

    python -m benchmarks.clips CLIP...

Each clip's first ten seconds are encoded again as a trail camera would, at 30 frames a second. Grain takes
the place of the detail that an enlarged clip lacks, so that it is no easier to decode than a camera's own.
"""

import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from benchmarks.feature_sets import print_table
from fsosr import Session
from fsosr.images.clip import Playback

SECONDS, RATE, SIZE = 10, 30, (1920, 1080)
KINDS = {
    "H.264, a key frame each second": (".mp4", "libx264", RATE, 12_000_000),
    "H.264, a single key frame": (".mp4", "libx264", SECONDS * RATE, 12_000_000),
    "Motion JPEG": (".avi", "mjpeg", 1, 40_000_000),
}
"""The suffix, the codec, the frames from one key frame to the next, and the bits a second."""
_PIXELS = "yuvj420p"


def encode(source: Path, folder: Path, kind: str) -> None:
    suffix, codec, key_frames, bits = KINDS[kind]
    grain = np.random.default_rng(0).integers(0, 6, (7, SIZE[1], SIZE[0]), np.uint8)
    with closing(Playback(source)) as original, av.open(folder / f"{source.stem}{suffix}", "w") as clip:
        options = {"preset": "superfast"} if codec == "libx264" else {}
        video = clip.add_stream(codec, RATE, options, gop_size=key_frames, bit_rate=bits, pix_fmt=_PIXELS)
        video.codec_context.width, video.codec_context.height = SIZE
        shown = np.searchsorted(original.seconds, np.arange(SECONDS * RATE) / RATE, "right") - 1
        for number, wanted in enumerate(shown):
            if number == 0 or wanted != shown[number - 1]:
                enlarged = av.VideoFrame.from_image(original.frame(wanted)).reformat(*SIZE, _PIXELS)
            planes = enlarged.to_ndarray().copy()
            planes[: SIZE[1]] = np.minimum(planes[: SIZE[1]], 250) + grain[number % len(grain)]
            clip.mux(video.encode(av.VideoFrame.from_ndarray(planes, _PIXELS)))
        clip.mux(video.encode())


def speed(sources: list[Path], kind: str) -> float:
    with TemporaryDirectory() as name, Session.open(Path(name, "clips.fsgui"), create=True) as session:
        folder = Path(name, "clips")
        folder.mkdir()
        for source in sources:
            encode(source, folder, kind)
        session.settings.set_job("cameras")
        session.subjects.set_look("close")
        # The originals load the backbone and fit the background model, which a survey does only once.
        session.scan(sources[0].parent)
        session.results()
        start = time.process_time()
        session.scan(folder)
        assert all(result.box for result in session.results(folder))
        return SECONDS * len(sources) / (time.process_time() - start)


if __name__ == "__main__":
    clips = list(map(Path, sys.argv[1:]))
    rows = ([kind, f"{speed(clips, kind):.1f}"] for kind in KINDS)
    print_table("Clips", ["1080p", "seconds of video for each second of processor time"], rows)
