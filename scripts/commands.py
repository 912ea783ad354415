"""Run spaCy's and the package's commands, as the scripts and benchmarks do."""

import subprocess
import sys
import time


def attncnn(*arguments):
    subprocess.run([sys.executable, "-m", "spacy_attncnn", *map(str, arguments)], check=True)


def train(config, output, corpus, gpu_id, overrides=None):
    """Train on `corpus`'s train.spacy and dev.spacy. Gives the seconds that it took."""
    settings = {"paths.train": corpus / "train.spacy", "paths.dev": corpus / "dev.spacy"}
    options = [f"--{key}={value}" for key, value in (settings | (overrides or {})).items()]
    command = [sys.executable, "-m", "spacy", "train", config, "-o", output, "--gpu-id", gpu_id]
    start = time.perf_counter()
    subprocess.run([*map(str, command), *options], check=True)
    return time.perf_counter() - start
