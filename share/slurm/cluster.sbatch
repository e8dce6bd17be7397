#!/bin/bash
# Verifies and times every GPU of the allocation, with one report for each of the two.
#   sbatch --nodes=32 cluster.sbatch
#SBATCH --job-name=wavemd-cluster
#SBATCH --exclusive --ntasks-per-node=4 --gpus-per-node=4
#SBATCH --time=00:40:00
set -uo pipefail

srun --mpi=pmix wavemd verify -backend gpu -json "verify-$SLURM_JOB_ID.json"
verdict=$?
srun --mpi=pmix wavemd bench -backend gpu -json "bench-$SLURM_JOB_ID.json" || exit
exit "$verdict"
