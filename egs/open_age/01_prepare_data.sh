#!/usr/bin/env bash
# Stage 1: pool the corpora in data/train and data/test, with unseen ones in data/test_NAME.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

if [[ $preparer ]]; then
  python3 "$preparer" --config "$config" ${corpus_dir:+--corpus-dir "$corpus_dir"} data
else
  for name in "${pooled[@]}"; do
    # speechocean762 keeps its own test speakers. The others give all of theirs to training, since
    # the test that matters is on corpora that the model has never heard.
    if [[ $name == speechocean762 ]]; then
      prepare "$name" --part "$name" data
    else
      prepare "$name" --set data.test_fraction=0 --part "$name" data
    fi
  done
  combine_data.py "${pooled[@]/#/--name=}" "${pooled[@]/#/data/corpora/}" data
fi

remove_unused_data.py data "${test_corpora[@]}"
for name in "${test_corpora[@]}"; do prepare "$name" --test "${name#test_}" data; done
