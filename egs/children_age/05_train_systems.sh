#!/usr/bin/env bash
# Stage 5: a system for each reducer and variant, and the best as exp/model.h5.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

degraded=()
if [[ -f data/degraded/train/wav.scp ]]; then
  degraded=(--degraded data/degraded/train exp/vectors/degraded_train)
fi

# Everything is tuned and chosen by cross-validation on the training speakers.
train_systems.py --config "$config" --nj "$nj" --cmd "$cmd" "${degraded[@]}" \
  data/train exp/embedders exp/vectors/train exp/systems exp/model.h5
