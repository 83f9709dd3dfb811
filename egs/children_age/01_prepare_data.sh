#!/usr/bin/env bash
# Stage 1: turn the corpus into Kaldi data directories, data/train and data/test.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh

# --corpus NAME picks local/prepare_NAME.py.
python3 "$preparer" --config "$config" ${corpus_dir:+--corpus-dir "$corpus_dir"} data

# With --ubm-corpus, the background model gets speakers of its own, in data/ubm.
if [[ $ubm_preparer ]]; then
  python3 "$ubm_preparer" --config "$config" ${ubm_corpus_dir:+--corpus-dir "$ubm_corpus_dir"} \
    --ubm data
fi

# Refuse now what would otherwise fail after hours, such as an age group with no speakers.
find_sets
check_sets.py --config "$config" --ubm-data "$ubm_data" data/train "${test_sets[@]/#/data/}"
