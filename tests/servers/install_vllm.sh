#!/usr/bin/env bash
# Installs vLLM's CUDA wheel so that it serves on a CPU: install_vllm.sh FOLDER
# Its server, scheduler and grammar are vLLM's own. Its kernels are those of vllm_cpu_kernels.py.
set -euo pipefail
here="$(cd "$(dirname "$0")" && pwd)"
"${PYTHON:-python3}" -m venv "$1"
folder="$(cd "$1" && pwd)"
pip=("$folder/bin/python" -m pip install --quiet --disable-pip-version-check)

"${pip[@]}" --no-deps --no-compile vllm==0.33.0
"$folder/bin/python" - >"$folder/requirements.txt" <<'PYTHON'
import re
from importlib.metadata import requires

FOR_A_CARD = r"nvidia|cuda|triton|flashinfer|tilelang|quack|tvm|tokenspeed|humming|torch(audio|codec)|fastsafetensors|PyNv|instanttensor"
print(*(each for each in requires("vllm") if not re.search(f"extra ==|{FOR_A_CARD}", each)), sep="\n")
PYTHON
"${pip[@]}" --no-compile --requirement "$folder/requirements.txt"
packages="$("$folder/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"
rm -f "$packages"/vllm/_C.*.so
cp "$here/vllm_cpu_kernels.py" "$packages/vllm/_C.py"

cat >"$folder/bin/vllm-on-cpu" <<WRAPPER
#!/usr/bin/env bash
export VLLM_TARGET_DEVICE=cpu VLLM_CPU_KVCACHE_SPACE=1 VLLM_CPU_OMP_THREADS_BIND=nobind VLLM_CPU_CI_ENV=1
export VLLM_ENABLE_V1_MULTIPROCESSING=0 VLLM_NO_USAGE_STATS=1 DO_NOT_TRACK=1
exec "$folder/bin/vllm" "\$@" --enforce-eager --compilation-config '{"custom_ops":["none"]}'
WRAPPER
chmod +x "$folder/bin/vllm-on-cpu"
