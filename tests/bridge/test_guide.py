import re

from tandemfit import bundle


def test_code_in_the_guide_runs(run_python, tmp_path):
    guide = (bundle.ROOT / "docs" / "calling-julia.md").read_text()
    (julia,) = re.findall(r"```julia\n(.*?)```", guide, re.DOTALL)
    (tmp_path / "stats.jl").write_text(julia)
    output = run_python("".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL)))
    assert "'julia_version'" in output
