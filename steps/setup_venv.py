#!/usr/bin/env python3
"""Make or update the checkout's .venv, keeping whatever else was installed into it.

path.sh calls this when the dependencies change. It needs only the standard library.

Example: setup_venv.py test encoder
"""

import argparse
import fcntl
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
STAMPS = VENV / "stamps"


def install(extras: list[str]) -> None:
    print(f"Installing voxage into {VENV}; the first time takes a minute.", file=sys.stderr)
    if not (VENV / "bin" / "pip").exists():
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
    project = f".[{','.join(extras)}]" if extras else "."
    pip = [str(VENV / "bin" / "python"), "-m", "pip", "--disable-pip-version-check"]
    command = [*pip, "install", "-qq", "-c", "constraints.txt", "-e", project]
    subprocess.run(command, cwd=ROOT, stdout=sys.stderr, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("extras", nargs="*", help="optional parts: test, lint, encoder")
    extras = parser.parse_args().extras
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before pip can check
        sys.exit(f"error: voxage needs Python 3.11 or newer; python3 is {sys.version.split()[0]}.")

    # path.sh compares the same text, so that an up-to-date checkout starts no Python.
    wanted = f"{ROOT}\n".encode() + b"".join(
        (ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")
    )
    stamps = [STAMPS / name for name in ("core", *extras)]
    try:
        with (ROOT / ".venv.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if all(stamp.exists() and stamp.read_bytes() == wanted for stamp in stamps):
                return
            install(extras)
            STAMPS.mkdir(exist_ok=True)
            for stamp in stamps:
                stamp.write_bytes(wanted)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(
            f"error: could not set up {VENV}: {error}\n"
            "Set-up needs write access there, Python's venv module and a C++ compiler (for LIBSVM)."
        )


if __name__ == "__main__":
    main()
