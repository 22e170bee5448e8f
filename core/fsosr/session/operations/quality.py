"""The quality report."""

from contextlib import closing
from functools import partial
from pathlib import Path

from fsosr.evaluation.quality.report import QualityReport
from fsosr.evaluation.quality.spot_check import SpotCheckReport
from fsosr.progress import OnProgress, Steps, hand_over
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.operations.spot_check import SpotCheck
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.storage.places import PathName


class Quality(Operations):
    @operation(writes=False, repeatable=False)
    def report(self, test: PathName | None = None) -> Steps[QualityReport]:
        """Test the recogniser on the user's answers, held out by scene, or on a folder of class folders."""
        project = self._project
        yield from Upkeep.refresh().steps(project)
        folder = None if test is None else project.catalogue.resolve(test)
        checks = SpotCheck(project).finished()
        return (yield from hand_over(partial(_report, project.database.path, project.device, folder, checks)))


def _report(
    path: Path, device: str, test: Path | None, checks: list[SpotCheckReport], on_progress: OnProgress
) -> QualityReport:
    """It opens the session for reading, so that what it hides and scans never reaches the file."""
    from fsosr.evaluation.quality.composing import compose
    from fsosr.session.operations.quality_tester import QualityTester
    from fsosr.session.project import Project

    with closing(Project(path, create=False, read_only=True, device=device)) as project:
        tester = QualityTester(project, on_progress)
        session, assessment = tester.on_answers() if test is None else tester.on_folder(test)
        return compose(session, assessment, checks)
