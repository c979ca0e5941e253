import os
import signal
from pathlib import Path

import pytest

# A shell starts a background job with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def corpus():
    if "IMSETLP_CORPUS" not in os.environ:
        pytest.skip("IMSETLP_CORPUS is not set")
    return Path(os.environ["IMSETLP_CORPUS"]).resolve()
