#!/usr/bin/env bash
# Children's ages from read speech, after Bocklet et al.
# This runs the numbered scripts beside it, in order. See --help, and conf/default.yaml.
#
#   ./run.sh    # a demo on synthetic voices
#   ./run.sh --corpus speechocean762
set -euo pipefail
. "$(dirname "$0")/path.sh"
exec run_recipe.py "$0" "$@"
