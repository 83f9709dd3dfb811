#!/usr/bin/env bash
# The general model, which `voxage predict` uses when no model is named.
# This runs the numbered scripts beside it, in order. README.md has the command for real corpora.
#
#   ./run.sh    # a demo on synthetic voices, with an untrained encoder and no download
set -euo pipefail
. "$(dirname "$0")/path.sh"
exec run_recipe.py "$0" "$@"
