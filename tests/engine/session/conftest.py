import shutil

import pytest

from tests.conftest import Job


@pytest.fixture(scope="session")
def tuned(job_template, tmp_path_factory):
    """The job's backbone, tuned. Any session of the job can adopt it."""
    job = Job.under(shutil.copytree(job_template, tmp_path_factory.mktemp("tuned") / "job"))
    with job.start() as session:
        return session.retraining.retrain()
