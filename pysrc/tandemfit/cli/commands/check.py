"""`tandemfit check`"""

import typer


def command() -> None:
    """Cross-check every available back end against the NumPy references."""
    from tandemfit.bridge import TRANSPORTS
    from tandemfit.methods.catalog import METHODS
    from tandemfit.methods.engine import Engine
    from tandemfit.methods.method import cross_check

    checked = failed = 0
    for backend in ("julia", "jump"):
        for transport in TRANSPORTS:
            engine = Engine(backend, transport)
            if reason := engine.why_unavailable():
                print(f"{engine}: not available. {reason}")
                continue
            print(f"{engine}:")
            for method in METHODS:
                if backend not in method.backends:
                    continue
                verdict = cross_check(method, engine)
                checked += 1
                if verdict.ok and verdict.compared == verdict.cases:
                    print(
                        f"  {method.name}: agrees with numpy on {verdict.cases} cases", flush=True
                    )
                else:
                    failed += 1
                    detail = verdict.failure.difference.text if verdict.failure else verdict
                    where = f" on {verdict.failure.label}" if verdict.failure else ""
                    print(f"  {method.name}: DISAGREES{where}: {detail}", flush=True)
    if not checked:
        raise RuntimeError("no Julia back end is available, so nothing was checked")
    print(f"{failed} of {checked} checks failed." if failed else f"All {checked} checks passed.")
    raise typer.Exit(1 if failed else 0)
