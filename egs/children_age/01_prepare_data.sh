#!/usr/bin/env bash
# Stage 1: turn the corpus into Kaldi data directories, data/train and data/test.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

# --corpus NAME picks local/prepare_NAME.py. Several corpora are each split, and then pooled.
if [[ $preparer ]]; then
  python3 "$preparer" --config "$config" ${corpus_dir:+--corpus-dir "$corpus_dir"} data
else
  for name in "${pooled[@]}"; do prepare "$name" --part "$name" data; done
  combine_data.py "${pooled[@]/#/--name=}" "${pooled[@]/#/data/corpora/}" data
fi

# Each --test-corpus becomes a test set as a whole, in data/test_NAME.
remove_unused_data.py data "${test_corpora[@]}" ${ubm_preparer:+ubm}
for name in "${test_corpora[@]}"; do prepare "$name" --test "${name#test_}" data; done

# With --ubm-corpus, the background model gets speakers of its own, in data/ubm.
if [[ $ubm_preparer ]]; then
  python3 "$ubm_preparer" --config "$config" ${ubm_corpus_dir:+--corpus-dir "$ubm_corpus_dir"} \
    --ubm data
fi

# Refuse now what would otherwise fail after hours, such as an age group with no speakers.
find_sets
check_sets.py --config "$config" --ubm-data "$ubm_data" --record exp/log/checked_sets \
  data/train "${test_sets[@]/#/data/}"
