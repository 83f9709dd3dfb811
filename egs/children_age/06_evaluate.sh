#!/usr/bin/env bash
# Stage 6: predictions for the test speakers, and exp/results.tsv.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

# A further test set, data/test_NAME, has its results in exp/test_NAME.
for set in "${test_sets[@]}"; do
  predictions=exp/predictions results=exp/results.tsv
  if [[ $set != test ]]; then predictions=exp/$set/predictions results=exp/$set/results.tsv; fi
  degraded=()
  if [[ -f data/degraded/train/wav.scp ]]; then
    degraded=(--degraded "data/degraded/$set" "exp/vectors/degraded_$set")
  fi
  score.py --config "$config" "${degraded[@]}" \
    exp/systems "data/$set" "exp/vectors/$set" "$predictions"
  evaluate.py --config "$config" data/train "data/$set" "$predictions" "$results"
done

# With data.test_fraction=0, the model has heard everyone. So the systems are trained again in
# folds, and each speaker is scored by those that have not heard them.
if [[ ${test_sets[0]-} != test ]]; then
  options=(--config "$config" --nj "$nj" --cmd "$cmd")
  degraded=()
  if [[ -f data/degraded/train/wav.scp ]]; then
    augment_data.py --config "$config" --for testing data/train data/degraded/held_out
    make_mfcc.py "${options[@]}" --same-settings data/degraded/held_out exp/features
    degraded=(--degraded data/degraded/train --degraded-test data/degraded/held_out)
  fi
  cross_validate.py "${options[@]}" "${degraded[@]}" --like exp/systems --ubm "$ubm_data" exp/ubm \
    --predictions exp/predictions data/train exp/features exp/nested
  evaluate.py --config "$config" data/train data/train exp/predictions exp/results.tsv
fi
