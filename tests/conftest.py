import os

import pytest
from hypothesis import settings

import pylda

os.environ["MPLBACKEND"] = "agg"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.register_profile("long", deadline=None, database=None, max_examples=1000)
settings.load_profile("seeded")


KERNELS = [
    pytest.param(name, marks=() if name in ("portable", "avx2") else pytest.mark.extended_kernel)
    for name in pylda.kernels.supported()
]


@pytest.fixture(params=KERNELS)
def kernel(request):
    """Runs a test on every set of kernels that this CPU has."""
    before = pylda.kernels.current()
    pylda.kernels.use(request.param)
    yield request.param
    pylda.kernels.use(before)
