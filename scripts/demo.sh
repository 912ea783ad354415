#!/usr/bin/env bash
# From a fresh clone to relations from a sample text.
source "$(dirname "$0")/setup.sh"
setup ""
attncnn extract assets/sample.txt
