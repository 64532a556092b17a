import os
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
        "print(*{'numba', 'pydantic', 'scipy', 'sounddevice'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


def test_the_live_engine_loads_only_the_light_parts_of_scipy():
    program = (
        "import sys, streambss.batch.runner, streambss.daemon.daemon;"
        "print(*{'scipy.optimize', 'scipy.signal', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
