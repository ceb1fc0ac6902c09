"""`tandemfit doctor`."""

import typer


def command() -> None:
    """Say which parts work, which do not, and the remedy. Installs nothing.

    Exits with 1 if the default back end cannot run.
    """
    import platform

    import tandemfit
    from tandemfit.bridge.health import examine
    from tandemfit.bridge.locate import home

    print(f"tandemfit {tandemfit.__version__}, Python {platform.python_version()}, home {home()}")
    broken = False
    for finding in examine():
        print(finding, flush=True)
        broken |= finding.essential and not finding.works
    if broken:
        raise typer.Exit(1)
