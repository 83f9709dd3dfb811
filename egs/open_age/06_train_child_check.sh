#!/usr/bin/env bash
# Stage 6: the small check, with no encoder, that keeps other models within their range of ages.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

# The package's copy is voxage/embed/child_check.h5.
train_child_check.py --config "$config" data/train exp/child_check.h5
