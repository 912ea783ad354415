# Sourced by demo.sh and test.sh. `setup EXTRAS` makes .venv, with the package and en_core_web_sm.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

setup() {
  [ -d .venv ] || "${PYTHON:-python3}" -m venv .venv
  export PATH="$PWD/.venv/bin:$PATH"
  local stamp=".venv/installed$1"
  if [ ! "$stamp" -nt setup.cfg ]; then
    # gensim compiles while PyTorch installs. They need no package in common.
    { [[ $1 != *vectors* ]] || python scripts/install_gensim.py; } &
    python -m pip install --quiet --no-compile -r requirements-dev.txt
    wait $!
    python -m pip install --quiet --no-compile -r requirements-dev.txt --editable ".$1"
    touch "$stamp"
  fi
  python scripts/fetch_pipelines.py en_core_web_sm
}
