#!/usr/bin/env bash
# Stage 3: Whisper's layers, pooled over each window of speech, in exp/windows.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

encoder=()
if [[ -d data/demo_audio && $(head -n 1 data/train/wav.scp) == synthetic* ]]; then
  encoder=(--set general.encoder=untrained)  # so that the demo needs no network
fi

# This is nearly all of the recipe's time: about a minute of one core for each hour of audio.
extract_windows.py --config "$config" --nj "$nj" --cmd "$cmd" "${encoder[@]}" \
  data/train data/degraded/train exp/windows
