"""An open session's parts, wired together: what every operation works on."""

from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from fsosr.errors import UserError
from fsosr.features.cache import Cache
from fsosr.progress import finish
from fsosr.session.extracting.job_guess import JobGuesser
from fsosr.session.extracting.passes import Passes
from fsosr.session.intake.file_checks import FileChecks
from fsosr.session.intake.reader import Reader
from fsosr.session.intake.scanning import Scanner
from fsosr.session.presenter import Presenter
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.recognising.search_index import SearchIndex
from fsosr.session.storage.bundles import Bundles
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.database import Database
from fsosr.session.storage.decisions import Decisions
from fsosr.session.storage.feature_store import FeatureStore
from fsosr.session.storage.scratch import scratch_folder
from fsosr.session.storage.synced import cache_folder
from fsosr.session.storage.tunings import Tunings


class Project:
    def __init__(
        self,
        path: Path,
        create: bool,
        read_only: bool = False,
        device: str = "auto",
        cluster: str | None = None,
    ) -> None:
        self.device = device
        with ExitStack() as resources:
            self.database = database = Database(path, create, read_only)
            resources.callback(database.close)
            # One transaction, so that a writer elsewhere cannot label an item between the two reads.
            with database.reading() as connection:
                self.catalogue = Catalogue(database, connection)
                self.decisions = Decisions(database, connection)
            self.catalogue.follow_session_file()
            self.contents, self.bundles = Contents(self.catalogue, self.decisions), Bundles(database)
            cache = _open_cache(cache_folder(database.path), resources)
            self.features = FeatureStore(
                cache, self.catalogue, Tunings(self.bundles), database.path.parent, device, cluster
            )

            self.reader = reader = Reader(self.contents, self.features, lambda: self.recognition.learns)
            self.checks = FileChecks(self.catalogue, self.features, reader)
            self.scanner = Scanner(self.contents, reader, self.checks)

            self.recognition = Recognition(self.bundles, self.contents, self.features)
            resources.callback(self.recognition.close)
            self.passes = Passes(self.bundles, self.contents, self.features, self.recognition, self.checks)
            self.search_index = SearchIndex(self.recognition.second, cache)
            self.presenter = Presenter(
                self.contents, self.features, self.recognition, self.checks, self.passes
            )
            self.passes.finding.restore()
            self.job_guesser = JobGuesser(self.contents, cache)
            self.job_guesser.update(may_change=False)
            if not read_only:
                resources.callback(self._learn_the_last_labels)
            self._resources = resources.pop_all()

    def close(self) -> None:
        self._resources.close()

    def guess_job(self) -> None:
        """Bring the guess up to date, unless the recogniser has stopped learning."""
        self.job_guesser.update(may_change=self.recognition.learns)

    def _learn_the_last_labels(self) -> None:
        with suppress(UserError):
            finish(self.recognition.refresh())


def _open_cache(folder: Path, resources: ExitStack) -> Cache:
    """A session on a read-only drive can still be exported and applied: what is new goes elsewhere."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder):
            return Cache(folder)
    except OSError:
        return Cache(Path(resources.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))), folder)
