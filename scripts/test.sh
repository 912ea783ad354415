#!/usr/bin/env bash
# From a fresh clone to passing tests. Arguments go to pytest.
source "$(dirname "$0")/setup.sh"
setup "[dev,train,transformers,spelling,dask]"
python -m pytest "$@"
