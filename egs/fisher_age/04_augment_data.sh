#!/usr/bin/env bash
# Stage 4: degraded copies of a sample of each set, in data/degraded, and their features.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

# The training copies teach the model how far to trust poor audio. The test copies are in a noise
# and an echo that the training copies never have.
augment_data.py --config "$config" data/train data/degraded/train
for set in "${test_sets[@]}"; do
  augment_data.py --config "$config" --for testing "data/$set" "data/degraded/$set"
done

# With augmentation.enabled=false, there are no copies.
if [[ -f data/degraded/train/wav.scp ]]; then
  make_mfcc.py --config "$config" --nj "$nj" --cmd "$cmd" --same-settings \
    data/degraded/train "${test_sets[@]/#/data/degraded/}" exp/features
fi
