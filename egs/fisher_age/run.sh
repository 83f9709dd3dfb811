#!/usr/bin/env bash
# Adults' ages from telephone calls, after Dobry et al.
# This runs the numbered scripts beside it, in order. See --help, and conf/default.yaml.
#
#   ./run.sh    # a demo on synthetic voices
#   ./run.sh --corpus fisher --corpus-dir DIR --ubm-corpus switchboard --ubm-corpus-dir DIR
set -euo pipefail
. "$(dirname "$0")/path.sh"
exec run_recipe.py "$0" "$@"
