#!/bin/bash
# Replica exchange over two nodes. Submit it again to carry on from the checkpoints.
#   sbatch replica-exchange.sbatch        above replica00/md.tpr, replica01/md.tpr, ..., in rising temperature
#SBATCH --job-name=wavemd-replex
#SBATCH --nodes=2 --ntasks-per-node=4 --gpus-per-node=4 --cpus-per-task=2
#SBATCH --time=24:00:00
set -euo pipefail

srun wavemd mdrun -multidir replica*/ -replex 1000 -deffnm md -cpi -maxh 24 -backend "${WAVEMD_BACKEND:-gpu}"
