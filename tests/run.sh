#!/usr/bin/env bash
# Run the tests. Arguments go to pytest; --slow adds real corpora, packaging, Slurm and the encoder.
set -euo pipefail
cd "$(dirname "$0")/.."
python3 steps/setup_venv.py test
. ./path.sh
exec pytest -q -n auto --maxprocesses 4 --dist loadgroup "$@"
