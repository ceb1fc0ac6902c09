"""The juliacall transport: Julia inside this process."""

from tandemfit.bridge.errors import BackendUnavailable


def check_startable() -> None:
    raise BackendUnavailable("The juliacall transport is not built yet.")


def Embedded():
    check_startable()
