# shellcheck shell=bash disable=SC2034
# Every stage script sources this first. Run alone, the script starts again under the runner, which
# parses its options, locks the work directory, enters it and keeps the log.
if [[ ${VOXAGE_STAGE-} != "$0" ]]; then
  exec run_recipe.py "$0" "$@"
fi
unset VOXAGE_STAGE

# With a trap, the shell waits for the running step, which may have jobs to cancel.
trap 'exit 143' TERM

config=$VOXAGE_CONFIG  # every setting in force, in one file
nj=$VOXAGE_NJ
cmd=$VOXAGE_CMD

# For stage 1. Each is empty if it was not given.
preparer=$VOXAGE_PREPARER
corpus_dir=$VOXAGE_CORPUS_DIR
ubm_preparer=$VOXAGE_UBM_PREPARER
ubm_corpus_dir=$VOXAGE_UBM_CORPUS_DIR

# The names of the corpora to pool, if there are several, and of those to test on. With several,
# $preparer is empty, and `prepare NAME ARGUMENT...` runs each one's preparer on its folder.
read -ra pooled <<< "$VOXAGE_POOLED"
read -ra test_corpora <<< "$VOXAGE_TEST_CORPORA"
prepare() {
  local script=VOXAGE_PREPARER_$1 folder=VOXAGE_CORPUS_DIR_$1
  python3 "${!script}" --config "$config" ${!folder:+--corpus-dir "${!folder}"} "${@:2}"
}

# Sets ubm_data, and test_sets: the names of the data directories test and test_*.
find_sets() {
  if [[ -f data/ubm/wav.scp ]]; then ubm_data=data/ubm; else ubm_data=data/train; fi
  test_sets=()
  local folder
  for folder in data/test data/test_*; do
    if [[ -f $folder/wav.scp ]]; then test_sets+=("${folder#data/}"); fi
  done
}
find_sets
