"""What one call costs on each transport, beside bare juliacall and a NumPy copy."""

from pathlib import Path

import numpy as np
import pytest

from tandemfit import bridge

KERNELS = Path(__file__).with_name("bridge_kernels.jl")
ARGUMENTS = {
    "scalar": lambda: 1.0,
    "1 kB": lambda: np.ones(125),
    "80 MB": lambda: np.ones(10_000_000),
    "80 MB, C order": lambda: np.ones((100_000, 100)),
}


@pytest.fixture(params=ARGUMENTS)
def argument(request, benchmark):
    benchmark.group = f"bridge: {request.param}"
    return ARGUMENTS[request.param]()


def require(transport):
    if reason := bridge.why_unavailable(transport):
        pytest.skip(reason)
    return bridge.facts(transport)


def warm_and_time(benchmark, function, argument):
    for _ in range(3):
        function(argument)
    return benchmark(function, argument)


@pytest.mark.parametrize("arrays", ["copied", "lent"])
@pytest.mark.parametrize("transport", bridge.TRANSPORTS)
def test_call(benchmark, argument, transport, arrays):
    benchmark.extra_info.update(require(transport))
    function = bridge.JuliaFunction(
        KERNELS, "last_element", transport=transport, copy=arrays == "copied"
    )
    assert warm_and_time(benchmark, function, argument) == 1.0


def test_bare_juliacall(benchmark, argument):
    benchmark.extra_info.update(require("juliacall"))
    from juliacall import Main  # started by the bridge, above

    Main.include(str(KERNELS))
    function = Main.last_element
    assert warm_and_time(benchmark, function, argument) == 1.0


def test_numpy_copy(benchmark, argument):
    assert warm_and_time(benchmark, np.copy, argument).size == np.size(argument)
