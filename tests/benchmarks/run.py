#!/usr/bin/env python3
"""Measure voxage beside its peers, on real speech that is repeated to the length asked for.

Kaldi's programs are taken from PATH, and their rows are left out if they are absent. Run this on
an idle machine. The scratch folder needs about 10 GB.

Example:
  tests/benchmarks/run.py --wide speechocean762/WAVE --narrow accent_archive/recordings /tmp/bench
"""

import argparse
import os
import platform
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
# These would choose the BLAS kernel, or have every process compile its Python again.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

from threadpoolctl import threadpool_info

from benchmarks import backend, fisher, general, mixtures, recipes, scale, use
from benchmarks.corpora import Corpora

BENCHMARKS = {
    function.__name__: function
    for function in (
        *(recipes.features, recipes.supervectors, fisher.shorten, fisher.fisher),
        *(backend.paper_size, backend.full_grid, backend.large_corpus, backend.large_solver),
        *(mixtures.statistics, mixtures.ubm, backend.svm, backend.pca),
        *(use.demos, use.predict, use.evaluate, use.validate),
        *(general.general, general.without_vnni),
        *(scale.jobs, scale.growth, scale.mp3, scale.long_recording),
    )
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--wide", type=Path, required=True, help="folder of 16 kHz recordings")
    parser.add_argument("--narrow", type=Path, required=True, help="folder of 8 kHz recordings")
    parser.add_argument("--hours", type=float, default=8.5)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("scratch", type=Path)
    args = parser.parse_args()

    corpora = Corpora({16000: args.wide, 8000: args.narrow}, args.hours, args.scratch.absolute())
    print(f"{platform.machine()}, {os.cpu_count()} cores, {args.hours:g} h; CPU time on one thread")
    for pool in threadpool_info():
        if pool["user_api"] == "blas":
            print(f"{pool['internal_api']} {pool['version']}, kernel {pool.get('architecture')}")
    for name in args.only:
        for line in BENCHMARKS[name](corpora):
            print(f"{name:15}{line}", flush=True)


if __name__ == "__main__":
    main()
