# shellcheck shell=bash disable=SC2154 # common.sh, which is sourced first, sets root.
# The Python client's packages and linters. It uses Debian's own Python, whichever comes first on the PATH.

readonly python=/usr/bin/python3

install_python_test_packages() {
    install_packages python3-numpy python3-zstandard python3-pytest python3-pil python3-flatbuffers \
        python3-build python3-pip python3-setuptools python3-wheel openssl
}

# lint_python FILE... checks those files with Ruff, and the types of the whole client and its examples.
lint_python() {
    local version=0.17.4 cache=${XDG_CACHE_HOME:-$HOME/.cache}/diorama settings status=0
    local ruff=$cache/ruff-$version package=$root/client/python
    install_packages python3-mypy python3-numpy
    # Debian 12 has no Ruff. Its makers publish it for Node too, as a library.
    [[ -d $ruff/node_modules/@astral-sh ]] ||
        npm install --prefix "$ruff" --silent --no-audit --no-fund --no-package-lock --ignore-scripts \
            "@astral-sh/ruff-wasm-nodejs@$version" || return
    settings=$("$python" -c 'import json, sys, tomllib; print(json.dumps(tomllib.load(sys.stdin.buffer)["tool"]["ruff"]))' \
        <"$package/pyproject.toml") || return
    NODE_PATH=$ruff/node_modules node "$root/scripts/lib/ruff.cjs" "$settings" "$@" || status=1
    (cd "$package" && "$python" -m mypy --cache-dir "$cache/mypy" --no-error-summary) || status=1
    return "$status"
}
