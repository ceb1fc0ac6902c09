import pytest

from tandemfit.methods.engine import Engine
from tandemfit.methods.linear import declaration
from tandemfit.methods.method import cross_check

METHODS = (declaration.LEAST_SQUARES, declaration.LOGISTIC, declaration.GLM)


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
@pytest.mark.parametrize("backend", ["julia", pytest.param("jump", marks=pytest.mark.jump)])
def test_back_ends_agree_with_the_reference(method, backend, transport):
    verdict = cross_check(method, Engine(backend, transport))
    assert verdict.ok, str(verdict)
    assert verdict.compared == verdict.cases
