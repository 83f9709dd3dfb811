#!/usr/bin/env bash
# Stage 2: degraded copies of the sets, in data/degraded.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

# Every training utterance gets a copy, so that no voice is known by its microphone alone.
augment_data.py --config "$config" data/train data/degraded/train

# A sample of each test set, in a noise and an echo that the training copies never have.
for set in "${test_sets[@]}"; do
  augment_data.py --config "$config" --for testing \
    --set augmentation.max_examples=375 --set augmentation.max_hours=1.25 \
    "data/$set" "data/degraded/$set"
done
