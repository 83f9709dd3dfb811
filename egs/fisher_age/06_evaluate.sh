#!/usr/bin/env bash
# Stage 6: predictions for the test speakers, and exp/results.tsv.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

score.py exp/systems data/test exp/vectors/test exp/predictions
evaluate.py --config "$config" data/train data/test exp/predictions exp/results.tsv
