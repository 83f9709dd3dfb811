#!/usr/bin/env bash
# Stage 2: MFCCs and speech marks, in exp/features.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

# Features are stored by their audio, so the sets share a folder and a new split costs nothing.
make_mfcc.py --config "$config" --nj "$nj" --cmd "$cmd" \
  data/train data/test "$ubm_data" exp/features
