#!/bin/bash
# One long simulation as a chain of jobs. Each job submits the next, until the run is complete.
#   sbatch chain.sbatch          in the directory of md.tpr
#SBATCH --job-name=wavemd-chain
#SBATCH --nodes=1 --ntasks=1 --cpus-per-task=2 --gpus=1
#SBATCH --time=24:00:00
set -euo pipefail

# After -maxh, wavemd exits with 0. After a failure or scancel it does not, and the chain ends here.
srun wavemd mdrun -deffnm md -cpi -maxh "${WAVEMD_HOURS:-24}" -backend "${WAVEMD_BACKEND:-gpu}"
status=0
wavemd status -deffnm md || status=$?
((status == 3)) || exit "$status"
sbatch "$0"
