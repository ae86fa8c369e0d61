# shellcheck shell=bash
# Minimal Debian 12 roots, which stand in for a fresh machine and for a container. Source common.sh first.
#
# DIORAMA_ROOTS names a folder that keeps the roots for the next run, which then installs less, and proves less.
# DIORAMA_SHARE_CCACHE=1 lends them the caller's compiler cache, so that they compile only what the caller has not.
# They then build at the checkout's own path, and prefer the caller's versions of the -dev packages.

install_packages debootstrap iproute2
if [[ -n ${DIORAMA_ROOTS-} ]]; then
    roots=$(realpath --canonicalize-missing "$DIORAMA_ROOTS")
    mkdir -p "$roots"
else
    roots=$(mktemp -d /var/tmp/diorama-roots.XXXXXX)
    trap 'as_root rm -rf --one-file-system "$roots"' EXIT
fi
readonly roots

# This machine's own sources of Debian 12, as lines of a sources.list.
debian_sources() {
    # shellcheck disable=SC2016 # These are apt's variables.
    apt-get indextargets --format 'deb $(REPO_URI) $(CODENAME) main' 'Origin: Debian' | grep ' bookworm' | sort -uk3
}

# Gives a root this machine's ways to reach packages, which change nothing about what it has installed.
lend_network_settings() {
    local sources
    if sources=$(debian_sources); then as_root tee "$1/etc/apt/sources.list" >/dev/null <<<"$sources"; fi
    { apt-config dump Acquire | grep -E '::(Proxy|Check-Valid-Until|Check-Date) ' || true; } |
        as_root tee "$1/etc/apt/apt.conf.d/99host" >/dev/null
    as_root cp --dereference /etc/resolv.conf "$1/etc/"
    echo "127.0.0.1 localhost $HOSTNAME" | as_root tee "$1/etc/hosts" >/dev/null
    [[ ! -d /usr/local/share/ca-certificates ]] || as_root cp -rL /usr/local/share/ca-certificates "$1/usr/local/share/"
}

# An object is in the cache only under the settings, and with the very headers, that it was compiled with.
lend_cache_settings() {
    ccache --show-config | sed -En '/^\(default\)| (cache|temporary)_dir = /d; s/^\([^)]*\) //p' |
        as_root tee "$1/etc/host-ccache.conf" >/dev/null
    # shellcheck disable=SC2016 # These are dpkg's variables.
    dpkg-query --show --showformat='${source:Package} ${Version}\n' '*-dev' | sort -u |
        awk 'NF == 2 { printf "Package: src:%s\nPin: version %s\nPin-Priority: 990\n\n", $1, $2 }' |
        as_root tee "$1/etc/apt/preferences.d/host" >/dev/null
}

make_base() {
    local mirror making=$roots/base.new
    mirror=$(debian_sources | awk '$3 == "bookworm" { print $2 }') || true
    say "Making a minimal Debian 12"
    as_root unshare --mount debootstrap --variant=minbase bookworm "$making" ${mirror:+"$mirror"} >/dev/null
    lend_network_settings "$making"
    # As in a container, installing a package starts no service.
    printf '#!/bin/sh\nexit 101\n' | as_root install /dev/stdin "$making/usr/sbin/policy-rc.d"
    # Nothing here has to outlive a crash.
    echo force-unsafe-io | as_root tee "$making/etc/dpkg/dpkg.cfg.d/unsafe-io" >/dev/null
    as_root mv "$making" "$roots/base"
}

# make_root NAME
make_root() {
    [[ -d $roots/base ]] || make_base
    [[ -d $roots/$1 ]] || as_root cp -a "$roots/base" "$roots/$1"
    as_root rm -f "$roots/$1/etc/apt/preferences.d/host"
    [[ -z ${DIORAMA_SHARE_CCACHE-} ]] || lend_cache_settings "$roots/$1"
}

# in_root [--offline] NAME USER FOLDER [VARIABLE=VALUE...] COMMAND...
# The mounts and the processes are in namespaces of their own, so all of them end with the command.
in_root() {
    local namespaces=(--mount --pid) cache='' name settings=()
    if [[ $1 == --offline ]]; then
        namespaces+=(--net)
        shift
    fi
    for name in {http,https,no}_proxy {HTTP,HTTPS,NO}_PROXY; do
        [[ -z ${!name-} ]] || settings+=("$name=${!name}")
    done
    if command -v npm >/dev/null; then settings+=("npm_config_registry=$(npm config get registry)"); fi
    if [[ -n ${DIORAMA_SHARE_CCACHE-} ]]; then
        cache=$(ccache --get-config cache_dir)
        settings+=(CCACHE_DIR=/mnt CCACHE_TEMPDIR=/tmp/ccache-"$2" CCACHE_CONFIGPATH=/etc/host-ccache.conf)
        # The locale is part of the cache's keys, and nothing else should get it.
        settings+=("CMAKE_CXX_COMPILER_LAUNCHER=env;${LANG:+LANG=$LANG;}ccache")
        # Only root can write to the cache of another user.
        [[ $2 == root ]] || settings+=(CCACHE_READONLY=1 CCACHE_NOSTATS=1)
    fi
    as_root unshare "${namespaces[@]}" --fork --kill-child bash -euc "$(declare -f enter_root); enter_root \"\$@\"" in_root \
        "$roots/$1" "$cache" "$2" "$3" "${settings[@]}" "${@:4}"
}

# enter_root ROOT CACHE USER FOLDER [VARIABLE=VALUE...] COMMAND...
enter_root() {
    local uid gid home
    mount --bind "$1" "$1"
    mount -t proc proc "$1/proc"
    mount -t sysfs -o ro sysfs "$1/sys"
    mount -t tmpfs tmpfs "$1/dev/shm"
    mount -t devpts -o newinstance,ptmxmode=0666 devpts "$1/dev/pts"
    [[ -z $2 ]] || mount --bind "$2" "$1/mnt"
    [[ -n $(ip link show lo up) ]] || ip link set lo up
    IFS=: read -r _ _ uid gid _ home _ < <(chroot "$1" getent passwd "$3")
    # The shell stays as process 1, which collects orphans.
    chroot --userspec="$uid:$gid" "$1" env -i --chdir="$4" HOME="$home" USER="$3" \
        PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "${@:5}" || exit
}
