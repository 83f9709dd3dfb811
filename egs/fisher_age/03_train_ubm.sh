#!/usr/bin/env bash
# Stage 3: the universal background model, in exp/ubm.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

train_ubm.py --config "$config" --nj "$nj" --cmd "$cmd" "$ubm_data" exp/features exp/ubm
