#!/usr/bin/env bash
# Stage 7: the table of results, exp/RESULTS.md and exp/report.html.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

make_report.py exp/predictions exp/results.tsv exp/report.html

for set in "${test_sets[@]}"; do
  if [[ $set != test ]]; then
    make_report.py "exp/$set/predictions" "exp/$set/results.tsv" "exp/$set/report.html"
  fi
done
