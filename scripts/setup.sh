# Shared by the other scripts and .ci/run: installs what a build needs, and builds.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Outside the checkout, so that a second clone does not compile LanceDB again.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/matins/target}
export PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH

# whisper.cpp is built for any x86-64 processor with AVX2, unless this one is older.
if [[ $HOSTTYPE == x86_64 && -r /proc/cpuinfo ]] && ! grep -qw avx2 /proc/cpuinfo; then
    export GGML_AVX=OFF GGML_AVX2=OFF GGML_FMA=OFF GGML_F16C=OFF GGML_BMI2=OFF
fi

say() { echo "matins: $*" >&2; }
die() { say "$@"; exit 1; }
has() { command -v "$1" >/dev/null; }
in_checkout() { (cd "$root" && "$@"); }

install_debian_packages() {
    local missing=() package as_root=(env)
    for package in build-essential cmake libclang-dev pkg-config protobuf-compiler libprotobuf-dev curl ca-certificates "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID)); then
        has sudo || die "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo env)
    fi
    say "installing ${missing[*]} with apt-get"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_macos_packages() {
    if ! xcode-select -p >/dev/null 2>&1; then
        say "installing Apple's command line tools: accept the dialog"
        xcode-select --install
        until xcode-select -p >/dev/null 2>&1; do sleep 5; done
    fi
    PATH=$PATH:/opt/homebrew/bin:/usr/local/bin
    local missing=() package
    has protoc || missing+=(protobuf)
    has cmake || missing+=(cmake)
    for package in "$@"; do has "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    if ! has brew; then
        say "installing Homebrew"
        bash -c "$(curl -fsSL https://raw.githubusercontent.com/Homebrew/install/HEAD/install.sh)" </dev/tty
    fi
    say "installing ${missing[*]} with Homebrew"
    brew install "${missing[@]}"
}

install_rust() {
    local wanted found
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
    found=$(in_checkout rustc --version 2>/dev/null | cut -d ' ' -f 2) || true
    [[ -z $found || $(printf '%s\n' "$wanted" "$found" | sort -V | head -n 1) != "$wanted" ]] || return 0
    if ! has rustup; then
        say "installing rustup into ${CARGO_HOME:-$HOME/.cargo}"
        curl --proto '=https' -fsSL https://sh.rustup.rs | sh -s -- -y --no-modify-path --default-toolchain none
        hash -r
    fi
    if ! rustup run "$wanted" rustc --version >/dev/null 2>&1; then
        say "installing Rust $wanted"
        rustup toolchain install "$wanted" --profile minimal --component clippy,rustfmt
    fi
    export RUSTUP_TOOLCHAIN=$wanted
}

# Cargo judges the project's own crates by file times, which mislead when another checkout built them last.
claim_target_folder() {
    local marker=$CARGO_TARGET_DIR/checkout
    if [[ -e $marker && $(<"$marker") != "$root" ]]; then
        in_checkout cargo clean --quiet --workspace
        in_checkout cargo clean --quiet --workspace --release
    fi
    mkdir -p "$CARGO_TARGET_DIR"
    echo "$root" >"$marker"
}

# The arguments are further system packages. Standard input and output are left for matins itself.
set_up() {
    if [[ $OSTYPE == darwin* ]]; then
        install_macos_packages "$@"
    elif has apt-get; then
        install_debian_packages "$@"
    elif ! { has cc && has cmake && has protoc && has curl; }; then
        die "install a C and C++ compiler, CMake, libclang, curl and protoc with its include files, then run this again"
    fi
    install_rust
    claim_target_folder
} </dev/null >&2

# Builds the profile `debug` or `release`, and sets $matins. The whole workspace is always selected,
# because a narrower selection resolves features differently and would compile LanceDB again.
build() {
    local flags=(--locked --workspace --bin matins)
    [[ $1 == debug ]] || flags+=(--release)
    matins=$CARGO_TARGET_DIR/$1/matins
    [[ -e $matins ]] || say "building in $CARGO_TARGET_DIR; the first build takes a while"
    in_checkout cargo build "${flags[@]}" </dev/null >&2
}

# Tests and benchmarks reach no network, so what they need is downloaded first.
fetch_test_models() (
    MATINS_HOME=$(mktemp -d)
    export MATINS_HOME
    trap 'rm -rf "$MATINS_HOME"' EXIT
    for language in en ko; do
        printf 'language = "%s"\n[[models]]\nprovider = "builtin"\nmodel = "135m"\n' "$language" >"$MATINS_HOME/matins.toml"
        "$matins" fetch-models --deep
    done
    printf 'language = "en"\n[voice]\nwhisper = "base"\n' >"$MATINS_HOME/matins.toml"
    "$matins" fetch-models --voice
)

# The ntfy server. Debian 12 has none, so conda-forge's is taken where micromamba is at hand.
fetch_ntfy() {
    [[ $OSTYPE != darwin* && ! -e $CARGO_TARGET_DIR/ntfy/bin/ntfy ]] && ! has ntfy || return 0
    if has micromamba; then
        micromamba create --yes --quiet --prefix "$CARGO_TARGET_DIR/ntfy" --channel conda-forge ntfy >&2
    elif apt-cache show ntfy >/dev/null 2>&1; then
        set_up ntfy
    fi
}

# Debian's own is too old.
install_node() {
    PATH=$CARGO_TARGET_DIR/node/bin:$PATH
    ! node -e 'process.exit(parseInt(process.versions.node) >= 26 ? 0 : 1)' 2>/dev/null || return 0
    if has micromamba; then
        micromamba create --yes --quiet --prefix "$CARGO_TARGET_DIR/node" --channel conda-forge nodejs=26 >&2
    elif [[ $OSTYPE == darwin* ]] && ! has node; then
        set_up node
    else
        die "the tests need Node.js 26 or micromamba"
    fi
    hash -r
}

# jq; and MCP's reference servers and client, and Claude Code, in a folder of their own.
fetch_test_programs() {
    local folder=$CARGO_TARGET_DIR/npm
    has jq || set_up jq
    install_node
    mkdir -p "$folder"
    cp "$root"/tests/npm/* "$folder"
    cmp -s "$folder/package-lock.json" "$folder/installed" && return
    (cd "$folder" && npm ci --no-audit --no-fund >&2 && cp package-lock.json installed)
}

# Home Assistant, which needs Python 3.13; the servers of the MCP presets; and OpenClaw.
fetch_slow_programs() {
    local folder=$CARGO_TARGET_DIR/hass packages
    if has python3.13; then
        [[ -d $folder ]] || python3.13 -m venv "$folder"
    elif [[ ! -d $folder ]]; then
        has micromamba || die "the full tests need Python 3.13 or micromamba"
        micromamba create --yes --quiet --prefix "$folder" --channel conda-forge python=3.13 pip >&2
    fi
    # The tests run it with another home, so the user's own packages must not count.
    PYTHONNOUSERSITE=1 "$folder/bin/pip" install --quiet --requirement "$root/tests/hass.txt" >&2
    mapfile -t packages < <(grep -oE '[@a-z/-]+@[0-9.]+' "$root/config/presets.json")
    npm install --no-audit --no-fund --prefix "$CARGO_TARGET_DIR/presets" "${packages[@]}" >&2
    [[ $OSTYPE == darwin* ]] || fetch_openclaw
}

# None of its scripts runs here, outside the test's network namespace.
fetch_openclaw() {
    set_up iproute2
    npm install --no-audit --no-fund --ignore-scripts --prefix "$CARGO_TARGET_DIR/openclaw" openclaw@2026.9.6 >&2
}
