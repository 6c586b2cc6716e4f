#!/bin/sh
# Runs every fuzz target at once under ASan and UBSan: run.sh [SECONDS [BUILD_FOLDER]].
# An input that fails is kept in the build folder, and the log names it.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
seconds=${1:-20}
build=${2:-$here/../../build/fuzz}

CC=clang-22 CXX=clang++-22 cmake -S "$here/../.." -B "$build" -G Ninja -DPERCEP_FUZZ=ON -DPERCEP_MPI=OFF \
    -DPERCEP_SANITIZE=address,undefined -DCMAKE_BUILD_TYPE=Fuzz -DCMAKE_C_FLAGS=-O1 \
    -DCMAKE_CXX_FLAGS=-O1 >/dev/null
cmake --build "$build" --target fuzzers percep_command
cd "$build"
python3 "$here/seeds.py" ./percep corpus

jobs=
for name in $(ls corpus); do
    "tests/fuzz/fuzz_$name" "corpus/$name" -dict="$here/words.dict" -max_total_time="$seconds" \
        -max_len=4096 -timeout=120 -artifact_prefix="$name-" >"$name.log" 2>&1 &
    jobs="$jobs $name:$!"
done
status=0
for job in $jobs; do
    if wait "${job#*:}"; then
        echo "${job%:*}: $(tail -n 1 "${job%:*}.log")"
    else
        tail -n 80 "${job%:*}.log"
        status=1
    fi
done
exit $status
