"""`tandemfit compare`: check a port against its reference, and time both."""

from typing import Annotated, Any

import typer


def command(
    reference: Annotated[str, typer.Argument(help="The function you trust, such as mine.py:f.")],
    port: Annotated[str, typer.Argument(help="The function to check, such as mine.jl:f.")],
    cases: Annotated[
        str,
        typer.Option(
            metavar="FILE:NAME",
            help="A list of argument tuples, a Hypothesis strategy, or a function that returns "
            "either. With --sizes, a function from a size to one tuple.",
        ),
    ],
    sizes: Annotated[
        str | None,
        typer.Option(metavar="N,N,...", help="Show from which of these sizes the port wins."),
    ] = None,
    rtol: Annotated[float | None, typer.Option(help="Relative tolerance.")] = None,
    atol: Annotated[float, typer.Option(help="Absolute tolerance.")] = 0.0,
    agree: Annotated[
        str | None, typer.Option(metavar="FILE:NAME", help="Your own rule of agreement.")
    ] = None,
    examples: Annotated[int, typer.Option(help="Cases to draw from a strategy.")] = 100,
    shrink: Annotated[bool, typer.Option(help="Look for a smaller input and a cause.")] = True,
    timing: Annotated[bool, typer.Option(help="Time the two if they agree.")] = True,
    budget: Annotated[float, typer.Option(help="Seconds to spend on timing.")] = 1.0,
    threads: Annotated[int, typer.Option(help="BLAS threads for each language.")] = 1,
    timeout: Annotated[float | None, typer.Option(help="Seconds allowed a Julia call.")] = None,
    transport: Annotated[str, typer.Option(help="worker or juliacall.")] = "worker",
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict as JSON.")] = False,
) -> None:
    """Check a port against its reference, and time both if they agree."""
    import json

    from tandemfit.parity import Sweep, Verdict, compare, compare_sizes, load

    if sizes is not None and not timing:
        raise ValueError("--sizes compares times, so it cannot go with --no-timing")
    options: dict[str, Any] = {"rtol": rtol, "atol": atol, "shrink": shrink}
    options |= {"budget": budget, "threads": threads, "agree": load(agree) if agree else None}
    left, right = (load(one, timeout=timeout, transport=transport) for one in (reference, port))
    source = load(cases)
    outcome: Verdict | Sweep
    if sizes is not None:
        outcome = compare_sizes(
            left, right, lambda size: _make(cases, source, size), _read_sizes(sizes), **options
        )
    else:
        source = _make(cases, source) if callable(source) else source
        options["strategy" if hasattr(source, "flatmap") else "cases"] = source
        outcome = compare(left, right, examples=examples, timing=timing, **options)
    print(json.dumps(outcome.as_dict()) if as_json else outcome)
    if not outcome.ok:
        raise typer.Exit(1)


def _make(target: str, function: Any, *arguments: int) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        call = f"{target}({', '.join(map(str, arguments))})"
        raise ValueError(f"{call} gave no cases: {error!r}") from error


def _read_sizes(text: str) -> list[int]:
    if not all(size.strip().isdecimal() for size in text.split(",")):
        raise ValueError(f"--sizes takes whole numbers such as 10,1000, not {text!r}")
    return [int(size) for size in text.split(",")]
