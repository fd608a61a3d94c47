"""The project as a user installs it: from a wheel or a git URL, far from any checkout."""

import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGED = ("src", "data", "notebooks", "pyproject.toml", "README.md", "LICENSE", ".gitignore")
SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def call(*command, cwd):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "GIT_"))}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def wheel(scratch):
    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", scratch, cwd=ROOT)
    return next(scratch.glob("*.whl"))


def git_url(scratch):
    """A repository of the working tree, so that uncommitted changes are tested too."""
    for name in PACKAGED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, scratch / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        call(*git, *step, cwd=scratch)
    return f"git+{scratch.as_uri()}"


@pytest.fixture(scope="module", params=[wheel, git_url])
def environment(request, tmp_path_factory):
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=os.name != "nt")
    python = home / SCRIPTS / "python"
    packages = call(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))", cwd=home)
    # Python reads no .pth file in a folder added this way, so the editable checkout stays out of sight.
    Path(packages, "borrowed.pth").write_text("\n".join(site.getsitepackages()), encoding="utf-8")
    source = request.param(tmp_path_factory.mktemp("source"))
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    call(python, "-m", "pip", "install", *options, source, cwd=home)
    return home.resolve()


def test_the_installed_package_carries_its_own_data_and_notebooks(environment, tmp_path):
    code = "from helpers import paths, run; assert run.INSTALLED; print(paths.DATA.parent)"
    package = Path(call(environment / SCRIPTS / "python", "-c", code, cwd=tmp_path))
    assert package.is_relative_to(environment)
    for pattern in ("data/**/[!.]*.*", "notebooks/*.ipynb"):
        ours, theirs = ({path.relative_to(top) for path in top.glob(pattern)} for top in (ROOT, package))
        assert ours == theirs


def test_a_run_leaves_notebooks_to_open_and_an_edit_survives_and_counts(environment, tmp_path):
    command = [environment / SCRIPTS / "portrayal", "run", "sample", "--only", "00"]
    call(*command, cwd=tmp_path)
    left = sorted((tmp_path / "notebooks").glob("*.ipynb"))
    assert [path.name for path in left] == sorted(path.name for path in ROOT.glob("notebooks/*.ipynb"))
    assert list((tmp_path / "figures" / "sample").glob("*.png"))

    notebook = nbformat.read(left[0], as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("open(f'{figures}/mine.txt', 'wb').close()"))
    nbformat.write(notebook, left[0])
    edited = left[0].read_bytes()
    call(*command, cwd=tmp_path)
    assert left[0].read_bytes() == edited
    assert (tmp_path / "figures" / "sample" / "mine.txt").exists()
