#!/usr/bin/env bash
# One search on several GPUs of this machine, a trial on each: KerasTuner's chief and workers.
#
#   pipelines/tune_in_parallel.sh NUMBER_OF_GPUS --data DATA --out runs/search --trials 40
set -euo pipefail
workers=$1
shift
export KERASTUNER_ORACLE_IP=127.0.0.1 KERASTUNER_ORACLE_PORT=${PORT:-8600}
trap 'jobs -p | xargs -r kill' EXIT

for ((gpu = 0; gpu < workers; gpu++)); do
  CUDA_VISIBLE_DEVICES=$gpu KERASTUNER_TUNER_ID=tuner$gpu keras-covid tune "$@" &
done
CUDA_VISIBLE_DEVICES= KERASTUNER_TUNER_ID=chief keras-covid tune "$@"
