import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder with the Globo and RSC15 logs."""
    folder = os.environ.get("NPTAS_DATA")
    if not folder:
        pytest.skip("NPTAS_DATA is not set, so the tests on real logs are skipped")
    return Path(folder).resolve()
