"""Video clips. A clip's picture is its clearest frame: the one in which the most has moved into the view."""

from bisect import bisect, bisect_left
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from PIL import Image, ImageFilter
from xxhash import xxh3_128

from fsosr.images.capture import Capture, parse_time
from fsosr.images.decoder import Decoder, Refused

LONGEST_MINUTES = 10

_SAMPLES = 40
_SAMPLE_SECONDS = 0.5
_KEY_FRAME_SECONDS = 1.1
"""If a clip has a key frame this often, only those are decoded, which is several times as fast."""
_SMALL_SIDE = 160
_LEAST_CHANGE = 12
"""In grey levels. Compression and sensor noise stay below it."""
_EDITORS = ("HandBrake",)
"""These write the time of the conversion where the camera's was."""
_REMEMBERED = 4096
_MOST_KEPT_PIXELS = _SAMPLES * 1920 * 1088
"""The samples are kept until one is chosen, which saves decoding up to it again, as far as they fit this."""

_Sample = tuple[int, Image.Image]
"""A frame's timestamp, and a small grey copy of it."""


class _Choice(NamedTuple):
    """The clearest frame's timestamp, and the view without what moves through it."""

    timestamp: int
    background: Image.Image


_choices: dict[str, _Choice] = {}
"""By the hash of the video. A scan and then the close look each ask for the same frame."""


class ClipDecoder(Decoder):
    """Boxes and labels belong to the chosen frame, so the way of choosing it must never change."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self.header = stream, Image.Image()
        self.header.format = "CLIP"
        self._kept: dict[int, av.VideoFrame] = {}
        with self._open() as container:
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise Refused("it holds no video that can be decoded")
            video = container.streams.video[0]
            self.pixels = video.codec_context.width * video.codec_context.height
            self._tags, self._tick = dict(container.metadata), float(video.time_base or 0)
            self.seconds = (container.duration or 0) / av.time_base
        if self.seconds > 60 * LONGEST_MINUTES:
            raise Refused(f"longer than the limit of {LONGEST_MINUTES} minutes")

    def capture(self) -> Capture:
        """Cameras write their own clock's time where the format asks for UTC, so it is taken as it stands."""
        tags = self._tags
        names = "com.apple.quicktime.creationdate", "creation_time", "date"
        taken = next(filter(None, (parse_time(tags.get(name, "")) for name in names)), None)
        return Capture(None if tags.get("encoder", "").startswith(_EDITORS) else taken, "")

    def picture_hash(self, frame: Image.Image) -> str:
        """Of the whole video, because two clips of an empty view can share a frame."""
        return self._packets[0]

    @property
    def timestamp(self) -> int:
        """That of the chosen frame."""
        return self._choice.timestamp

    def first_frame(self) -> Image.Image:
        timestamp = self.timestamp
        if timestamp in self._kept:
            return upright(self._kept[timestamp])
        with self._open() as container:
            _skip_unneeded(container)
            container.seek(timestamp, stream=container.streams.video[0])
            return upright(next(each for each in _decoded(container) if _timestamp(each) >= timestamp))

    def background(self) -> Image.Image:
        return self._choice.background

    def _open(self) -> InputContainer:
        return open_clip(self._stream)

    @cached_property
    def _packets(self) -> tuple[str, list[int]]:
        """The hash of the compressed video, and the timestamps of its key frames."""
        digest, key_frames = xxh3_128(), []
        with self._open() as container:
            for packet in container.demux(video=0):
                digest.update(bytes(packet))
                if packet.size and packet.is_keyframe:
                    key_frames.append(_timestamp(packet))
        return digest.hexdigest(), key_frames

    @property
    def _choice(self) -> _Choice:
        if (choice := _choices.get(self._packets[0])) is None:
            if len(_choices) >= _REMEMBERED:
                _choices.clear()
            choice = _choices[self._packets[0]] = _choose(list(self._samples()))
        return choice

    def _samples(self) -> Iterator[_Sample]:
        step = max(_SAMPLE_SECONDS, self.seconds / _SAMPLES)
        has_enough_keys = len(self._packets[1]) * max(step, _KEY_FRAME_SECONDS) >= self.seconds > 0
        with self._open() as container:
            _skip_unneeded(container)
            if has_enough_keys:
                wanted = set(_spaced(self._packets[1], step / self._tick))
                frames = _decoded(container, wanted)
            else:
                frames = _decoded(container)
            due = -np.inf
            for frame in frames:
                if has_enough_keys or _timestamp(frame) >= due:
                    due = _timestamp(frame) + step / self._tick
                    if not has_enough_keys and len(self._kept) * self.pixels < _MOST_KEPT_PIXELS:
                        self._kept[_timestamp(frame)] = frame
                    yield _timestamp(frame), _small(frame)


class Playback:
    """A clip's frames by number, which are quickest to get in order. It keeps the file open until `close`.

    `seconds` has the time at which each frame is shown. `clearest` is the number of the clip's picture.
    """

    def __init__(self, path: Path) -> None:
        with ExitStack() as opened:
            stream = opened.enter_context(path.open("rb"))
            chosen = ClipDecoder(stream).timestamp
            self._container = opened.enter_context(open_clip(stream))
            self._video = self._container.streams.video[0]
            demuxed = self._container.demux(self._video)
            packets = sorted((_timestamp(each), each.is_keyframe) for each in demuxed if each.size)
            self._timestamps = [timestamp for timestamp, _ in packets]
            self._key_frames = [number for number, (_, is_key) in enumerate(packets) if is_key]
            tick = float(self._video.time_base or 0)
            self.seconds = [(each - self._timestamps[0]) * tick for each in self._timestamps]
            self.clearest = min(bisect_left(self._timestamps, chosen), len(packets) - 1)
            self._frames: Iterator[av.VideoFrame] = iter(())
            self._next = len(packets)
            self._opened = opened.pop_all()

    def frame(self, number: int) -> Image.Image | None:
        """Upright. Where that frame is damaged it is the next whole one, or None if there is none."""
        timestamp = self._timestamps[number]
        passes_key_frame = bisect(self._key_frames, number) > bisect(self._key_frames, self._next)
        if number < self._next or passes_key_frame:
            self._container.seek(timestamp, stream=self._video)
            self._frames = _decoded(self._container)
        self._next = number + 1
        frame = next((each for each in self._frames if _timestamp(each) >= timestamp), None)
        return None if frame is None else upright(frame)

    def close(self) -> None:
        self._opened.close()


def open_clip(stream: BinaryIO) -> InputContainer:
    """Only these two containers are tried: some of FFmpeg's other formats open further files or addresses."""
    stream.seek(0)
    format = "avi" if stream.read(4) == b"RIFF" else "mov"
    stream.seek(0)
    try:
        return av.open(stream, "r", format)
    except av.FFmpegError as error:
        raise Refused("damaged: the clip's index is missing, as when a camera loses power") from error


def upright(frame: av.VideoFrame, format: str = "rgb24") -> Image.Image:
    return Image.fromarray(frame.to_ndarray(format=format)).rotate(frame.rotation, expand=True)


def _skip_unneeded(container: InputContainer) -> None:
    """Skip the frames that no other frame is decoded from. That moves a sample by a few frames at most."""
    container.streams.video[0].codec_context.skip_frame = "NONREF"


def _decoded(container: InputContainer, only: set[int] | None = None) -> Iterator[av.VideoFrame]:
    """All the frames, or those with these timestamps. A damaged one is passed over."""
    if not (codec := container.streams.video[0].codec_context).is_open:
        codec.thread_count = 1
    for packet in container.demux(video=0):
        # The last packet is empty, and makes the decoder give up the frames that it still holds.
        if only is None or not packet.size or _timestamp(packet) in only:
            with suppress(av.InvalidDataError):
                yield from (frame for frame in packet.decode() if isinstance(frame, av.VideoFrame))


def _timestamp(part: av.Packet | av.VideoFrame) -> int:
    """AVI keeps only the order of decoding."""
    return part.pts if part.pts is not None else part.dts or 0


def _spaced(timestamps: list[int], step: float) -> Iterator[int]:
    due = -np.inf
    for timestamp in timestamps:
        if timestamp >= due:
            due = timestamp + step
            yield timestamp


def _small(frame: av.VideoFrame) -> Image.Image:
    grey = upright(frame, "gray")
    return grey.reduce(max(1, max(grey.size) // _SMALL_SIDE))


def _choose(samples: list[_Sample]) -> _Choice:
    """The frame that differs most from the median of all. Whole numbers make every computer agree."""
    if not samples:
        raise Refused("damaged: none of its frames can be decoded")
    levels = np.stack([np.asarray(small) for _, small in samples]).astype(np.int32)
    background = np.sort(levels, axis=0)[len(levels) // 2]
    moved = [_moved(each, background) for each in levels]
    return _Choice(samples[int(np.argmax(moved))][0], Image.fromarray(background.astype(np.uint8)))


def _moved(levels: np.ndarray, background: np.ndarray) -> int:
    """How much of a frame is not background. Cameras adjust their exposure during the first seconds."""
    order = np.argsort(levels, axis=None, kind="stable")
    matched = np.empty(levels.size, np.int32)
    matched[order] = np.sort(background, axis=None)
    change = np.abs(matched.reshape(levels.shape) - background).astype(np.uint8)
    # Leaves and noise change single pixels, and an animal a whole patch.
    patches = np.asarray(Image.fromarray(change).filter(ImageFilter.MedianFilter(5)), np.int32)
    return int(np.maximum(patches - _LEAST_CHANGE, 0).sum())
