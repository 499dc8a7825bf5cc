import gc
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_collection_finish():
    # PyKEEN collects garbage after each batch, which would otherwise scan everything that has been imported.
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets whose terms keep them out of this repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the benchmark data sets are not in ../shared/data")
    return SHARED_DATA
