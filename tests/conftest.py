"""Settings shared by all tests."""

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True, scope="session")
def temporary_data_directory(tmp_path_factory):
    """Keep every test away from the real data directory of the user who runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SWIFTFILE_DATA", str(tmp_path_factory.mktemp("data")))
        yield
