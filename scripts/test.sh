#!/usr/bin/env bash
# From a fresh clone to passing tests. Arguments go to pytest.
source "$(dirname "$0")/setup.sh"
setup "[dev,transformers,vectors,questions,graph,dask,formats]"
python -m pytest "$@"
