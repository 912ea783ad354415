"""Install spaCy pipelines: with `spacy download`, or from conda-forge if that fails."""

import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory


def from_conda(name):
    client = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if client is None:
        sys.exit(f"Could not download {name}, and found no conda client to try conda-forge with.")
    with TemporaryDirectory() as folder:
        prefix = Path(folder, "env")
        options = ["-q", "-y", "--no-deps", "--override-channels", "-c", "conda-forge"]
        subprocess.run(
            [client, "create", "-p", prefix, *options, f"spacy-model-{name}=3.8"], check=True
        )
        info = next(prefix.rglob(f"{name}-*.dist-info"))
        for source in info, info.with_name(name):
            shutil.copytree(
                source, Path(sysconfig.get_path("purelib"), source.name), dirs_exist_ok=True
            )


for name in sys.argv[1:]:
    if find_spec(name) is None:
        command = [sys.executable, "-m", "spacy", "download", name]
        if subprocess.run(command, stderr=subprocess.DEVNULL).returncode:
            print(f"`spacy download {name}` failed. Trying conda-forge.", file=sys.stderr)
            from_conda(name)
