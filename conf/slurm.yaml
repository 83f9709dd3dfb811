# What each job of `--cmd slurm` asks for. Copy this file to conf/slurm.yaml in your recipe or
# work directory. Whatever stays null is left to the cluster's own defaults.
partition: null
account: null
memory: null  # for one job, as 4G
time: null    # for one job, as 2:00:00
options: []   # further sbatch options, as [--qos=normal, --constraint=avx2]
