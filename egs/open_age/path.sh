# shellcheck shell=bash
# Source this file to put voxage and its steps on PATH. Add what your site needs, such as modules.
# shellcheck source=../../path.sh
. "$(dirname -- "${BASH_SOURCE[0]:-$0}")/../../path.sh"
