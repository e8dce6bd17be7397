#!/bin/bash
# Verifies and times every GPU of the allocation, with one report for each of the two.
#   sbatch --nodes=32 cluster.sbatch [FLAGS OF BENCH]
#SBATCH --job-name=wavemd-cluster
#SBATCH --exclusive --ntasks-per-node=4 --gpus-per-node=4
#SBATCH --time=00:40:00
set -uo pipefail

srun wavemd verify -backend "${WAVEMD_BACKEND:-gpu}" -json "verify-$SLURM_JOB_ID.json" -junit "verify-$SLURM_JOB_ID.xml"
verdict=$?
srun wavemd bench -backend "${WAVEMD_BACKEND:-gpu}" -json "bench-$SLURM_JOB_ID.json" -html "bench-$SLURM_JOB_ID.html" "$@" || exit
exit "$verdict"
