"""The demo's samples: small synthetic pictures, drawn afresh and always the same."""

from collections.abc import Callable
from pathlib import Path

from fsgui.demo.camera_trap import draw_camera_trap
from fsgui.demo.folders import DemoFolders, kind_of
from fsgui.demo.photos import draw_sample

SAMPLES: dict[str, Callable[[Path], DemoFolders]] = {"photos": draw_sample, "camera-trap": draw_camera_trap}
"""Each writes its sample into a folder."""

__all__ = ["SAMPLES", "DemoFolders", "draw_sample", "kind_of"]
