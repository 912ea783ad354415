"""Install the libraries of the package's extras, if any are missing.

A name is an extra's, or that of a config in configs/, which stands for the extras that it needs.
"""

import subprocess
import sys
from importlib import metadata

import install_gensim
from packaging.requirements import Requirement

OF_CONFIG = {"default": [], "paper": ["vectors"], "transformer": ["transformers"]}


def is_installed(requirement):
    try:
        return requirement.specifier.contains(metadata.version(requirement.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False


extras = [extra for name in sys.argv[1:] for extra in OF_CONFIG.get(name, [name])]
if "vectors" in extras:
    install_gensim.install()
missing = [
    text.partition(";")[0]
    for text in metadata.requires("spacy-attncnn")
    if (marker := Requirement(text).marker)
    and any(marker.evaluate({"extra": extra}) for extra in extras)
    and not is_installed(Requirement(text))
]
if missing:
    subprocess.run([sys.executable, "-m", "pip", "install", *missing], check=True)
