"""Where a backbone's weights are. They are fetched from the Hugging Face hub once."""

import errno
import hashlib
import io
import logging
import ssl
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from fsosr.errors import Cancelled, UserError
from fsosr.features.backbones import MAP_BACKBONE, PRESETS, Backbone
from fsosr.features.choice import unknown_backbone
from fsosr.features.second import IMAGE_TOWER, REPOSITORY, TEXT_TOWER, TOKENIZER_FILE, WEIGHTS_FILE
from fsosr.features.turns import in_turn
from fsosr.progress import OnProgress, Progress
from fsosr.renaming import rename_patiently

_SHA256_DIGITS = 64


class _Damaged(Exception):
    """The downloaded file does not have the hash that the hub gave for it."""


def find_weights(backbone: Backbone, on_progress: OnProgress, file: str = WEIGHTS_FILE) -> Path:
    """The safetensors file, or one beside it. The network is only touched if it is not on this computer."""
    if backbone.path:
        return Path(backbone.path) if file == WEIGHTS_FILE else Path(backbone.path).with_name(file)
    from huggingface_hub import cached_assets_path, try_to_load_from_cache

    repository = _repository(backbone)
    # Another program may have fetched the same weights.
    fetched = try_to_load_from_cache(repository, file, revision=backbone.revision)
    if isinstance(fetched, str) and _is_whole(Path(fetched)):
        return Path(fetched)
    try:
        path = cached_assets_path("fsgui", repository, backbone.revision) / file
        if not _is_whole(path):
            _download(backbone, repository, path, on_progress)
    except Cancelled:
        raise
    except Exception as error:  # The client lets through the errors of whichever transport it uses.
        source = f"from https://huggingface.co/{repository}"
        remedy = (
            f"and {TOKENIZER_FILE} {source} and set FSGUI_SIGLIP to their folder"
            if repository == REPOSITORY
            else f"{source} and give its path as the backbone (--backbone PATH)"
        )
        raise UserError(
            f"The weights of {backbone.title} could not be downloaded; {_advice(error)}, or "
            f"copy {WEIGHTS_FILE} {remedy}."
        ) from error
    return path


def _repository(backbone: Backbone) -> str:
    if backbone in (*PRESETS.values(), MAP_BACKBONE):
        return f"timm/{backbone.model}"
    if backbone.model in (IMAGE_TOWER, TEXT_TOWER):
        return REPOSITORY
    import timm

    try:
        config = timm.get_pretrained_cfg(backbone.model)
    except RuntimeError:
        config = None
    if config is None or not config.hf_hub_id:
        raise unknown_backbone(backbone.model)
    return config.hf_hub_id


def _is_whole(path: Path) -> bool:
    from safetensors import SafetensorError, safe_open

    if path.name != WEIGHTS_FILE:
        return path.exists()
    try:
        with safe_open(path, "numpy"):
            return True
    except (SafetensorError, FileNotFoundError):
        return False


def _download(backbone: Backbone, repository: str, path: Path, on_progress: OnProgress) -> None:
    """Go on from where an earlier try stopped. The client's own `hf_hub_download` would begin again."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
    from huggingface_hub.file_download import http_get
    from tqdm import tqdm

    stage = f"Downloading {backbone.title} (MB)"

    class Reporter(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(
                total=options.get("total"), initial=options.get("initial", 0), file=io.StringIO()
            )

        def update(self, n: float | None = 1) -> None:
            # The client calls this before it writes the bytes, which cancelling would lose.
            on_progress(Progress(stage, int(self.n) >> 20, int(self.total or 0) >> 20))
            super().update(n)

    # In case the user's script imported the client before it could be told so through the environment.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    # The client would log every retry; the user gets one message instead.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    with in_turn(path, Progress(stage), on_progress):
        if _is_whole(path):
            return
        remote = get_hf_file_metadata(
            hf_hub_url(repository, path.name, revision=backbone.revision), token=False
        )
        # The tag of a large file is its SHA-256. In the name, it keeps two versions from being joined.
        tag = str(remote.etag)
        partial = path.with_name(f"{xxh3_64_hexdigest(tag.encode())}.partial")
        with partial.open("ab") as file:
            http_get(
                remote.location, file, resume_size=file.tell(), expected_size=remote.size, tqdm_class=Reporter
            )
        with partial.open("rb") as whole:
            is_damaged = (
                len(tag) == _SHA256_DIGITS and hashlib.file_digest(whole, "sha256").hexdigest() != tag
            )
        if is_damaged:
            partial.unlink()
            raise _Damaged
        rename_patiently(partial, path)


def _advice(error: BaseException) -> str:
    """The cause of a failed download, and what to do about it."""
    from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled

    match error:
        case _Damaged():
            return "they arrived damaged, so try again"
        case OfflineModeIsEnabled():
            return "HF_HUB_OFFLINE is set, so unset it"
        case HfHubHTTPError():
            return f"the hub answered with the status {error.response.status_code}, so try again later"
        case _ if type(error).__name__ == "ProxyError":
            return "the proxy refused, so check HTTPS_PROXY"
        case ssl.SSLCertVerificationError():
            return "the hub's certificate is not trusted, so add your network's own to this computer's"
        case OSError(errno=errno.ENOSPC | errno.EACCES | errno.EROFS):
            return f"they cannot be saved ({error.strerror}), so set HF_HOME to another folder"
    reason = error.__cause__ or error.__context__
    return (
        _advice(reason) if reason else "the hub cannot be reached, so connect to the internet and try again"
    )
