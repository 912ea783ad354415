"""Install gensim from its source, with a C++ compiler.

gensim 4.4 has no wheel for Python 3.14 or later, and pip cannot build it there: the source archive
holds C files from an old Cython. Without those files, gensim's own build generates them anew.
"""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def install():
    if find_spec("gensim"):
        return
    with TemporaryDirectory() as folder:
        pip("download", "--no-deps", "--no-binary", "gensim", "--dest", folder, "gensim>=4.4")
        shutil.unpack_archive(next(Path(folder).glob("*.tar.gz")), Path(folder, "source"))
        [source] = Path(folder, "source").iterdir()
        for cython_file in source.rglob("*.pyx"):
            for suffix in ".c", ".cpp":
                cython_file.with_suffix(suffix).unlink(missing_ok=True)
        pip("install", source)


if __name__ == "__main__":
    install()
