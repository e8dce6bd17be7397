#!/bin/bash
# Umbrella windows, several to a GPU. Submit it again to carry on from the checkpoints.
#   sbatch windows.sbatch        above window*/md.tpr
#SBATCH --job-name=wavemd-windows
#SBATCH --nodes=1 --ntasks-per-node=4 --gpus-per-node=4 --cpus-per-task=2
#SBATCH --time=24:00:00
set -euo pipefail

# One rank for each GPU.
srun wavemd mdrun -multidir window*/ -deffnm md -cpi -maxh 24 -backend "${WAVEMD_BACKEND:-gpu}"
