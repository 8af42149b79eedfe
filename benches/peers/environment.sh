# Activates the environment that holds the packages of $here/$1.txt, and makes it first if it is missing or stale.
enter() {
  venv=$HOME/.cache/tosa-aot/$1
  if ! cmp -s "$here/$1.txt" "$venv/lock"; then
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check uv==0.13.15
    # --no-deps keeps out what the lock leaves out, openvino-telemetry above all.
    "$venv/bin/uv" pip install --quiet --no-cache --no-deps --python "$venv" -r "$here/$1.txt"
    cp "$here/$1.txt" "$venv/lock"
  fi
  export PATH="$venv/bin:$PATH" PYTHONPATH="$here" PYTHONPYCACHEPREFIX="$venv/pycache"
}
