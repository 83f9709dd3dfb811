# shellcheck shell=bash
# Source this file to put voxage and its steps on PATH. It makes .venv on first use.
voxage_root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]:-$0}")" >/dev/null && pwd -P)

if ! { echo "$voxage_root"; cat "$voxage_root"/{pyproject.toml,constraints.txt}; } |
  cmp -s - "$voxage_root/.venv/stamps/core"; then
  python3 "$voxage_root/steps/setup_venv.py" || { unset voxage_root; return 1; }
fi

case $PATH in
  "$voxage_root/.venv/bin:$voxage_root/steps:"*) ;;
  *) export PATH="$voxage_root/.venv/bin:$voxage_root/steps:$PATH" ;;
esac
unset voxage_root
