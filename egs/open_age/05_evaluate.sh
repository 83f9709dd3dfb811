#!/usr/bin/env bash
# Stage 5: the model card's tables, exp/CARD.md.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

make_model_card.py --nj "$nj" --degraded data/degraded \
  exp/model.h5 "${test_sets[@]/#/data/}" exp/CARD.md
