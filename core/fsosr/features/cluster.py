"""An existing Dask cluster as an executor."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager

from fsosr.errors import UserError

_CONNECT_SECONDS = 10


@contextmanager
def cluster_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """The executor, and how many threads it has. The scheduler reruns the tasks of a worker that dies."""
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise UserError("A cluster needs Dask; install it with `pip install distributed`.") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {address}; check the address.") from error
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            raise UserError(f"The cluster at {address} has no workers; start some with `dask worker`.")
        try:
            yield client.get_executor(pure=False), threads
        except KilledWorker as error:
            raise UserError(f"The workers at {address} keep dying; give them more memory.") from error
        except CancelledError as error:
            raise UserError(f"The scheduler at {address} was lost; scan again to continue.") from error
