#!/usr/bin/env bash
# Stage 2: MFCCs and speech marks, in exp/features.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

# Data directories that were made by hand have not been through stage 1.
if [[ ! $preparer ]]; then
  check_sets.py --config "$config" --ubm-data "$ubm_data" --record exp/log/checked_sets \
    data/train "${test_sets[@]/#/data/}"
fi

# Features are stored by their audio, so the sets share a folder and a new split costs nothing.
make_mfcc.py --config "$config" --nj "$nj" --cmd "$cmd" \
  data/train "${test_sets[@]/#/data/}" "$ubm_data" exp/features
