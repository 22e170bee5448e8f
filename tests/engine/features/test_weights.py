import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save

from fsosr import Cancelled, UserError
from fsosr.features.backbones import PRESETS
from fsosr.features.weights import find_weights
from fsosr.progress import silent

BACKBONE = PRESETS["balanced"]
WEIGHTS = save({"weight": np.zeros(3 << 20, np.uint8)})


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self, start=0):
        self.server.requests.append((self.command, self.path, self.headers))
        self.send_response(206 if start else self.server.status)
        self.send_header("X-Repo-Commit", BACKBONE.revision)
        self.send_header("ETag", f'"{hashlib.sha256(WEIGHTS).hexdigest()}"')
        # As the real one does, it offers Xet, whose downloads cannot be cancelled.
        self.send_header("X-Xet-Hash", "a" * 64)
        self.send_header("X-Xet-Refresh-Route", f"{constants.ENDPOINT}/xet")
        self.send_header("Content-Length", str(len(WEIGHTS) - start))
        self.end_headers()

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.do_HEAD(start)
        with suppress(ConnectionError):
            self.wfile.write(self.server.body[start : self.server.cuts.pop() if self.server.cuts else None])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub on the loopback, and an empty cache for its client."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.status, server.cuts, server.body = [], 200, [], WEIGHTS
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 1 << 20)
        monkeypatch.setattr("huggingface_hub.utils._cache_assets.HF_ASSETS_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
        yield server
        server.shutdown()


def test_weights_are_fetched_once_with_progress(hub):
    reports = []
    path = find_weights(BACKBONE, reports.append)
    assert path.read_bytes() == WEIGHTS
    assert (reports[-1].done, reports[-1].total) == (3, 3)
    assert all(url.endswith(f"{BACKBONE.revision}/model.safetensors") for _, url, _ in hub.requests)
    assert not any("Authorization" in headers for _, _, headers in hub.requests)
    hub.requests.clear()
    assert find_weights(BACKBONE, silent) == path
    assert hub.requests == []


def test_an_interrupted_download_goes_on_from_where_it_stopped(hub):
    def cancel(progress):
        if progress.done:
            raise Cancelled

    with pytest.raises(Cancelled):
        find_weights(BACKBONE, cancel)
    assert find_weights(BACKBONE, silent).read_bytes() == WEIGHTS
    assert hub.requests[-1][2]["Range"] == f"bytes={1 << 20}-"


def test_a_download_that_arrives_damaged_is_not_kept(hub):
    hub.body = WEIGHTS[:-1] + b"x"
    with pytest.raises(UserError, match="arrived damaged"):
        find_weights(BACKBONE, silent)
    hub.body = WEIGHTS
    assert find_weights(BACKBONE, silent).read_bytes() == WEIGHTS


def test_a_dropped_connection_is_taken_up_again(hub):
    hub.cuts.append(1 << 20)
    assert find_weights(BACKBONE, silent).read_bytes() == WEIGHTS
    assert hub.cuts == []


def test_a_cut_file_is_fetched_again(hub):
    find_weights(BACKBONE, silent).write_bytes(WEIGHTS[:1000])
    assert find_weights(BACKBONE, silent).read_bytes() == WEIGHTS


@pytest.mark.parametrize(("offline", "cause"), [(True, "HF_HUB_OFFLINE"), (False, "status 403")])
def test_without_the_hub_the_message_names_the_cause_and_offers_a_local_copy(
    hub, monkeypatch, offline, cause
):
    hub.status = 403
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
    with pytest.raises(UserError, match=rf"could not be downloaded.*{cause}.*--backbone PATH"):
        find_weights(BACKBONE, silent)
