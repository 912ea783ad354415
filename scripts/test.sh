#!/usr/bin/env bash
# From a fresh clone to passing tests. Arguments go to pytest.
source "$(dirname "$0")/setup.sh"
setup "[dev,transformers,vectors,questions,graph,dask,formats]"
OMP_NUM_THREADS=1 python -m pytest --numprocesses logical --maxprocesses 4 "$@"
