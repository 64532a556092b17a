import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from tests.support import streambss

ROOT = Path(__file__).parents[1]


def test_a_wheel_holds_everything_and_works_away_from_the_checkout(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        packed = set(archive.namelist())
    sources = [path for path in (ROOT / "streambss").rglob("*") if "__pycache__" not in path.parts]
    assert {str(path.relative_to(ROOT)) for path in sources if path.is_file()} <= packed

    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    result = streambss("service", "install", "--root", "staged", cwd=tmp_path, env=env)
    assert result.returncode == 0, result.stderr
    assert "Type=notify" in (tmp_path / "staged/etc/systemd/system/streambss@.service").read_text()
    assert len(streambss("presets", cwd=tmp_path, env=env).stdout.splitlines()) == 8


def test_it_tells_its_release():
    release = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert streambss("--version").stdout == f"streambss {release}\n"


def test_help_and_the_wire_load_nothing_heavy():
    program = (
        "import sys, streambss.wire, streambss.curve, streambss.cli.main as cli; cli.build_app();"
        "print(*{'av', 'numba', 'pydantic', 'scipy', 'sounddevice'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


def test_the_live_engine_loads_only_the_light_parts_of_scipy():
    program = (
        "import sys, streambss.batch.runner, streambss.daemon.daemon;"
        "print(*{'scipy.optimize', 'scipy.signal', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


def test_the_decoder_is_loaded_only_for_a_file():
    program = (
        "import sys, streambss.audio.inputs, streambss.daemon.daemon; print('av' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    """Files in the folders' places stop root too, which permissions would not."""
    unbuilt = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(ROOT / "streambss", tmp_path / "streambss", ignore=unbuilt)
    for module in list(package.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    (package / "twice.py").write_text(
        "import streambss.live.separator\n"
        "from streambss.dsp.kernel import kernel\n"
        "print(kernel(lambda x: 2 * x)(21))\n"
    )
    env = {"HOME": str(tmp_path / "home")}
    command = [sys.executable, "-m", "streambss.twice"]
    assert subprocess.check_output(command, cwd=tmp_path, env=env, text=True) == "42\n"
