import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest

from tandemfit import bridge
from tandemfit.bridge import BackendUnavailable, JuliaError, JuliaFunction


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_edited_file_is_loaded_again(tmp_path, transport):
    path = write(tmp_path / "edited.jl", "f() = 0")
    function = JuliaFunction(path, "f", transport=transport)
    for digit in range(5):
        write(path, f"f() = {digit}")
        assert function() == digit


def test_edited_include_is_loaded_again(tmp_path, transport):
    part = write(tmp_path / "part.jl", "struct Box; a end; f() = 1")
    main = write(tmp_path / "main.jl", 'include("part.jl")')
    function = JuliaFunction(main, "f", transport=transport)
    assert function() == 1
    write(part, "struct Box; b end; f() = 2")
    assert function() == 2


def test_unedited_file_keeps_its_state(tmp_path, transport):
    path = write(tmp_path / "count.jl", "const CALLS = Ref(0); f() = CALLS[] += 1")
    assert [JuliaFunction(path, "f", transport=transport)() for _ in range(3)] == [1, 2, 3]


def test_two_files_may_define_one_name(tmp_path, transport):
    first, second = (
        JuliaFunction(write(tmp_path / name / "f.jl", f'f() = "{name}"'), "f", transport=transport)
        for name in "ab"
    )
    assert [first(), second(), first()] == ["a", "b", "a"]


def test_paths_and_names_are_data(tmp_path, transport):
    path = write(tmp_path / 'ü "$(exit(3))" \\' / "a b$.jl", "f() = 1")
    assert JuliaFunction(path, "f", transport=transport)() == 1
    with pytest.raises(ValueError, match="does not define"):
        JuliaFunction(path, "f(); exit(3)", transport=transport)()


def test_names_in_modules(tmp_path, transport):
    path = write(tmp_path / "m.jl", "module Stats; f() = 1; sum(x) = 2; end")
    for name, arguments, expected in [("f", (), 1), ("Stats.f", (), 1), ("sum", (7,), 2)]:
        assert JuliaFunction(path, name, transport=transport)(*arguments) == expected
    with pytest.raises(ValueError, match="does not define 'sort'"):
        JuliaFunction(path, "sort", transport=transport)([2, 1])


def test_package_folder_and_project(tmp_path, transport):
    package = tmp_path / "Doubler"
    write(
        package / "Project.toml",
        'name = "Doubler"\nuuid = "0d4d1c3e-5f0b-4c0a-9d55-3c1c8e6a7b21"\nversion = "0.1.0"',
    )
    source = "__precompile__(false)\nmodule Doubler\ndouble(x) = {} * x\nend"
    write(package / "src" / "Doubler.jl", source.format(3))
    double = JuliaFunction(package, "double", transport=transport)
    assert double(4) == 12
    write(package / "src" / "Doubler.jl", source.format(2))
    assert double(4) == 8
    script = write(tmp_path / "script.jl", "import Doubler; f(x) = Doubler.double(x) + 1")
    assert JuliaFunction(script, "f", project=package, transport=transport)(4) == 9


def test_relative_paths_follow_python(sample, tmp_path, monkeypatch):
    read_text = sample("read_text")
    for name in "ab":
        monkeypatch.chdir(write(tmp_path / name / "note", name).parent)
        assert read_text("note") == name


def test_function_pickles(sample):
    assert pickle.loads(pickle.dumps(sample("echo")))(3) == 3


@pytest.mark.parametrize(("name", "last"), [("outer", "outer"), ("fail_in_thread", None)])
def test_exception_has_the_message_and_the_users_frames(sample, name, last):
    with pytest.raises(
        JuliaError, match=r"(?s)^DomainError.*in inner at .*samples.jl:\d+"
    ) as caught:
        sample(name)(-1.0)
    error = pickle.loads(pickle.dumps(caught.value))
    assert str(error) == str(caught.value)
    assert error.kind == "DomainError"
    assert {frame.file for frame in error.frames} == {str(sample(name).path)}
    assert last in (None, error.frames[-1].function)


def test_broken_file_says_where_and_works_once_mended(tmp_path, transport):
    path = write(tmp_path / "broken.jl", "g() = 1\nf() = (1 +\n")
    function = JuliaFunction(path, "f", transport=transport)
    with pytest.raises(JuliaError, match=r"broken\.jl:[23]"):
        function()
    write(path, "f() = 1")
    assert function() == 1


def test_bad_options_are_refused_at_once(on_worker, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.jl"):
        JuliaFunction(tmp_path / "absent.jl", "f")
    with pytest.raises(FileNotFoundError, match="not a Julia project"):
        on_worker("echo", project=tmp_path)
    with pytest.raises(ValueError, match="positive"):
        on_worker("echo", timeout=0)
    with pytest.raises(ValueError, match="transport must be"):
        on_worker("echo", transport="socket")
    with pytest.raises(ValueError, match='transport="worker"'):
        on_worker("echo", transport="juliacall", timeout=1)


def test_missing_package_comes_with_the_remedy(transport):
    function = bridge.package_function("LinearAlgebra", "norm", transport=transport, using=["Nil"])
    with pytest.raises(BackendUnavailable, match=r"Nil is not installed.*tandemfit setup"):
        function(1.0)
    assert "Nil is not installed" in bridge.why_unavailable(transport, ["Nil"])
    assert bridge.why_unavailable(transport, ["Random"]) is None


def test_recording(sample, transport):
    allocate = sample("allocate")
    with bridge.recording() as calls:
        allocate(np.int16(1000))
        allocate(np.int16(1000))
    allocate(1)
    first, second = calls
    assert first.compile_seconds > 0 == second.compile_seconds
    assert 0 < second.kernel_seconds < second.total_seconds
    assert 8000 <= second.allocated_bytes < 9000
    assert 1 <= second.allocations < 10
    assert (second.transport, second.arguments_after) == (transport, None)


def test_recording_shows_changed_arguments_to_the_block_that_asked(sample):
    with bridge.recording() as outer, bridge.recording(arguments=True) as inner:
        sample("zero_out!")(np.ones(2))
    assert outer[0].arguments_after is None
    assert inner[0].arguments_after[0].tolist() == [0, 0]


def test_recording_leaves_out_other_threads(on_worker):
    with bridge.recording() as calls:
        thread = threading.Thread(target=on_worker("echo"), args=(1,))
        thread.start()
        thread.join()
    assert calls == []


def test_blas_threads_are_set_and_restored(transport):
    before = bridge.facts(transport)
    assert before["transport"] == transport
    with bridge.blas_threads(transport, 3):
        with bridge.blas_threads(transport, 2):
            assert bridge.facts(transport)["blas_threads"] == 2
        assert bridge.facts(transport)["blas_threads"] == 3
    assert bridge.facts(transport) == before


def test_importing_the_bridge_loads_nothing_heavy():
    source = "import sys, tandemfit.bridge; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", source], text=True).split()
    assert not {"pandas", "juliacall", "juliapkg", "rattler", "filelock"} & set(loaded)
