# shellcheck shell=bash
# What the scripts share: messages, Debian packages and builds. Messages go to stderr, so stdout is the program's.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
readonly root

say() { printf '==> %s\n' "$*" >&2; }

fail() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# Prints the comment at the top of the calling script.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

# A job for each core, as far as memory goes: the largest source takes about 2 GiB to compile.
job_count() {
    awk -v cores="$(nproc)" '/^MemAvailable:/ { fit = int($2 / 2097152); print (fit < 1 ? 1 : fit < cores ? fit : cores) }' \
        /proc/meminfo
}

is_installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]; }

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        command -v sudo >/dev/null || fail "there is no sudo here. As root, run: $*"
        sudo "$@"
    fi
}

# install_packages PACKAGE... installs those that are missing. It never removes one to make room.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "There is no apt-get here. Going on, in the hope that you have the likes of: $*"
        return
    fi
    local package missing=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    say "Installing missing packages: ${missing[*]}"
    as_root apt-get update -qq >&2 || say "Some package lists could not be updated."
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >&2 ||
        fail "cannot install the packages. To see why, or to replace ones that conflict, run: apt-get install ${missing[*]}"
}

# Debian 12's default Boost is too old, and later releases have no 1.81.
boost_package() {
    if grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then echo libboost1.81-dev; else echo libboost-dev; fi
}

# install_build_packages [PACKAGE...] installs what the programs need, and these too.
install_build_packages() {
    install_packages g++ cmake ninja-build ccache mold pkgconf \
        "$(boost_package)" flatbuffers-compiler flatbuffers-compiler-dev libabsl-dev libcli11-dev libflatbuffers-dev \
        libdeflate-dev libfmt-dev libglm-dev libhwy-dev libspdlog-dev libsqlite3-dev libxxhash-dev libzstd-dev \
        nlohmann-json3-dev libegl-dev libegl-mesa0 libgl-dev libgl1-mesa-dri libdraco-dev libspng-dev libssl-dev \
        libpq-dev libturbojpeg0-dev "$@"
    # Another Node, such as nvm's or NodeSource's, may clash with Debian's.
    command -v npm >/dev/null || install_packages nodejs npm ca-certificates
}

# build PRESET [TARGET...]
build() {
    local preset=$1
    shift
    say "Building the $preset preset"
    (
        cd "$root" &&
            cmake --preset "$preset" --log-level=WARNING >/dev/null &&
            cmake --build --preset "$preset" --parallel "$(job_count)" ${1:+--target "$@"} >&2
    )
}

# build_and_test PRESET [CTEST_ARGUMENT...]
build_and_test() {
    local preset=$1
    shift
    build "$preset"
    (cd "$root" && ctest --preset "$preset" --parallel "$(job_count)" "$@")
}
