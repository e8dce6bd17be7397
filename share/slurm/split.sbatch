#!/bin/bash
# One large system across the GPUs of two nodes. Submit it again to carry on from the checkpoint.
#   sbatch split.sbatch          in the directory of md.tpr
#SBATCH --job-name=wavemd-split
#SBATCH --nodes=2 --ntasks-per-node=4 --gpus-per-node=4 --cpus-per-task=2
#SBATCH --time=24:00:00
set -euo pipefail

srun wavemd mdrun -deffnm md -cpi -maxh 24 -backend "${WAVEMD_BACKEND:-gpu}"
