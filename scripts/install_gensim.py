"""Install gensim from its source, with a C++ compiler.

gensim 4.4 has no wheel for Python 3.14 or later, and pip cannot build it there: the source archive
holds C files from an old Cython. Without those files, gensim's own build generates them anew.
One has no Cython source in the archive, so gensim's Levenshtein index, which needs it, is left out.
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
        for name, word in (
            ("setup.py", "fastss"),
            ("gensim/similarities/__init__.py", "Levenshtein"),
        ):
            lines = (source / name).read_text("utf-8").splitlines(keepends=True)
            (source / name).write_text("".join(x for x in lines if word not in x), "utf-8")
        pip("install", source)


if __name__ == "__main__":
    install()
