#!/usr/bin/env bash
# Stage 4: supervectors, or any other embedder's vectors, in exp/vectors.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

options=(--config "$config" --nj "$nj" --cmd "$cmd")

train_embedders.py "${options[@]}" data/train exp/features exp/ubm exp/embedders
extract_vectors.py "${options[@]}" --for training \
  data/train exp/features exp/embedders exp/vectors/train
for set in "${test_sets[@]}"; do
  extract_vectors.py "${options[@]}" --for scoring \
    "data/$set" exp/features exp/embedders "exp/vectors/$set"
done

if [[ -f data/degraded/train/wav.scp ]]; then
  extract_vectors.py "${options[@]}" --for training --like exp/vectors/train \
    data/degraded/train exp/features exp/embedders exp/vectors/degraded_train
  for set in "${test_sets[@]}"; do
    extract_vectors.py "${options[@]}" --for scoring \
      "data/degraded/$set" exp/features exp/embedders "exp/vectors/degraded_$set"
  done
fi
