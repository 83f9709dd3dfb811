"""Running tasks in parallel: local processes, Slurm, or a Kaldi launcher."""
