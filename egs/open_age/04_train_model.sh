#!/usr/bin/env bash
# Stage 4: the general model, exp/model.h5.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

degraded=()
if [[ -f data/degraded/train/wav.scp ]]; then degraded=(--degraded data/degraded/train); fi

# The package's copy is voxage/general/model.h5.
train_general.py --config "$config" "${degraded[@]}" data/train exp/windows exp/model.h5
