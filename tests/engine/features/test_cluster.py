import ctypes
import json
import subprocess
import sys
import time

import numpy as np
import pytest
from distributed import Client

from fsosr import UserError
from fsosr.features.cache import Cache
from fsosr.features.extractor import Extractor
from fsosr.features.reading import Extraction, FileParts, read_images

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
UNDER_WINE = sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")


@pytest.fixture
def dask(tmp_path):
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", "scheduler.json"]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.skipif(UNDER_WINE, reason="Dask waits for the coarse ticks of Windows' clock, which Wine lacks")
def test_a_cluster_that_loses_a_worker_gives_the_local_results(dask, drawn, tmp_path):
    paths = sorted(drawn.images.glob("*.jpg"))[:30]
    scheduler, file = dask("scheduler", "--port", "0"), tmp_path / "scheduler.json"
    local, local_cache = Extractor(device="cpu"), Cache(tmp_path / "local")
    expected = [
        reading
        for batch in read_images(list(map(FileParts, paths)), [Extraction(local)], local_cache)
        for reading in batch
    ]
    while scheduler.poll() is None and not (file.exists() and file.stat().st_size):
        time.sleep(0.05)
    address = json.loads(file.read_text())["address"]
    remote, cache = Extractor(device="cpu", cluster=address), Cache(tmp_path / "remote")
    with pytest.raises(UserError, match="no workers"):
        next(read_images(list(map(FileParts, paths)), [Extraction(remote)], cache))

    workers = {name: dask("worker", "--no-nanny", "--nthreads", "1", "--name", name) for name in "ab"}
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=60)
        batches = read_images(list(map(FileParts, paths)), [Extraction(remote)], cache)
        readings = next(batches)
        while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
            readings += next(batches)
        workers[client.scheduler_info()["workers"][busy[0]]["name"]].kill()
    readings += [reading for batch in batches for reading in batch]

    assert readings == expected
    keys = [reading.digest for reading in readings]
    assert np.array_equal(
        cache.features(remote.space, keys).tokens, local_cache.features(local.space, keys).tokens
    )
    assert cache.thumbnail(keys[-1]) == local_cache.thumbnail(keys[-1])
