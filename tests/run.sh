#!/usr/bin/env bash
# Run the tests. Arguments go to pytest; --slow adds real corpora, packaging, Slurm and the encoder.
set -euo pipefail
cd "$(dirname "$0")/.."
python3 steps/setup_venv.py test
. ./path.sh
# The tests already fill every core, and BLAS threads would only wait for one another.
export OPENBLAS_NUM_THREADS=1
exec pytest -q -n auto --maxprocesses 4 --dist loadgroup "$@"
