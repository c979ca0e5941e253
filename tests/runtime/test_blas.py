import subprocess
import sys

LATE_IMPORT = """
from threadpoolctl import threadpool_info
from imsetlp.runtime.threads import one_blas_thread
import numpy

with one_blas_thread():
    import scipy.optimize
    print(max((i["num_threads"] for i in threadpool_info() if i["user_api"] == "blas"), default=1))
"""


def test_the_limit_covers_scipy_when_it_is_imported_late():
    done = subprocess.run([sys.executable, "-c", LATE_IMPORT], capture_output=True, check=True)
    assert int(done.stdout) == 1
