# What the project's shell scripts share: each function installs one thing under target/ci, unless it is already there.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export CARGO_TARGET_DIR=$PWD/target
TOOLS=$CARGO_TARGET_DIR/ci
TORCH_VERSION=2.14.1
# The oldest Rust that the workspace supports.
CONDA_RUST_VERSION=1.94.0
# The oldest glibc that a release runs on.
GLIBC=2.28
mkdir -p "$TOOLS"

step() {
    printf '\n== %s (at %d s)\n' "$*" "$SECONDS"
}

fail() {
    echo "error: $*" >&2
    exit 1
}

version() {
    cargo pkgid --package mindtorch-repl | grep -oP '[^@#]+$'
}

# once NAME COMMAND...: runs the command, which fills $TOOLS/NAME, unless the same command has already finished.
once() {
    local folder=$TOOLS/$1
    shift
    if [[ $(cat "$folder/.installed" 2>/dev/null) != "$*" ]]; then
        rm -rf "$folder"
        "$@"
        echo "$*" >"$folder/.installed"
    fi
}

pip_environment() {
    python3 -m venv "$1"
    "$1/bin/python" -m pip install --quiet "${@:2}"
}

conda_environment() {
    micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

install_rust_linters() {
    cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
    cargo clippy --version >/dev/null 2>&1 || rustup component add clippy
}

install_python_linters() {
    once lint pip_environment "$TOOLS/lint" ruff==0.17.8 mypy==2.5.0
}

conda_pytorch() {
    conda_environment "$1" "pytorch-cpu=$TORCH_VERSION" numpy pip
    "$1/bin/python" -m pip install --quiet expecttest
}

# Installs $TOOLS/pytorch/bin/python. conda-forge's build comes first because it is far smaller: it has no CUDA.
install_pytorch() {
    if command -v micromamba >/dev/null; then
        once pytorch conda_pytorch "$TOOLS/pytorch"
    else
        once pytorch pip_environment "$TOOLS/pytorch" "torch==$TORCH_VERSION" numpy expecttest
    fi
}

# Adds the libraries that the files and the pretrained models are compared with.
install_peer_libraries() {
    install_pytorch
    "$TOOLS/pytorch/bin/python" -m pip install --quiet safetensors==0.8.0 pillow==13.0.0 transformers==5.27.1 peft==0.22.0
}

# In a folder of their own, since transformers would use torchvision if it found it.
install_vision_libraries() {
    install_peer_libraries
    once vision fetch_vision_libraries torchvision==0.29.2 tensorboard==2.22.0
}

fetch_vision_libraries() {
    local install=("$TOOLS/pytorch/bin/python" -m pip install --quiet --target "$TOOLS/vision")
    "${install[@]}" --no-deps "$1"
    "${install[@]}" "$2" pillow==13.0.0
}

record_cases() {
    step "recording the parity cases with PyTorch $TORCH_VERSION"
    install_pytorch
    "$TOOLS/pytorch/bin/python" tests/parity/generate.py --out "$TOOLS/cases"
}

# Sets CASES to a folder of the parity cases, which PyTorch records again whenever their recipe changes.
find_cases() {
    CASES=$TOOLS/cases
    once cases record_cases "$TORCH_VERSION" "$(cat tests/parity/{generate.py,compare.py,ops.txt} | sha256sum)"
}

# Unoptimised, since it takes far longer to build than to run. conda-forge and Debian have no build of it.
install_semver_checks() {
    once semver env CARGO_PROFILE_DEV_DEBUG=false \
        cargo install --config 'profile.dev.package."*".opt-level=0' --quiet --debug --locked --root target/ci/semver cargo-semver-checks@0.51.0
}

# for_target TARGET COMMAND...: runs it with a Rust that has the target, and sets CROSS_TARGET_DIR to where that builds.
for_target() {
    local target=$1
    shift
    if [[ -d $(rustc --print target-libdir --target "$target") ]] || rustup target add "$target"; then
        CROSS_TARGET_DIR=$CARGO_TARGET_DIR
        "$@"
    else
        command -v micromamba >/dev/null || fail "the $target target needs rustup or micromamba"
        once rust conda_environment "$TOOLS/rust" "rust=$CONDA_RUST_VERSION" \
            "rust-std-"{wasm32-unknown-unknown,aarch64-unknown-linux-gnu}"=$CONDA_RUST_VERSION"
        # Its own target folder, or the two compilers would keep rebuilding each other's build scripts.
        CROSS_TARGET_DIR=$TOOLS/cross
        PATH=$TOOLS/rust/bin:$PATH CARGO_TARGET_DIR=$CROSS_TARGET_DIR "$@"
    fi
}

# build_shipped MACHINE: builds the binary that a release has for it, and sets SHIPPED to its path.
# Zig does the linking, because it can aim at an old glibc from any machine.
build_shipped() {
    local target=$1-unknown-linux-gnu
    once zig pip_environment "$TOOLS/zig" cargo-zigbuild==0.24.1 ziglang==0.17.1
    PATH=$TOOLS/zig/bin:$PATH CARGO_PROFILE_RELEASE_STRIP=true \
        for_target "$target" cargo zigbuild --locked --release --target "$target.$GLIBC"
    SHIPPED=$CROSS_TARGET_DIR/$target/release/mindtorch-repl
}

wasm_cargo() {
    CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS="-C target-feature=+simd128 -C link-arg=-zstack-size=4194304" \
        for_target wasm32-unknown-unknown cargo "$1" --target wasm32-unknown-unknown "${@:2}"
}

# Sets WASM_OPT. conda-forge's build comes first because it is native, and so several times faster than npm's.
install_wasm_opt() {
    if command -v micromamba >/dev/null; then
        once binaryen conda_environment "$TOOLS/binaryen" binaryen=121
        WASM_OPT=$TOOLS/binaryen/bin/wasm-opt
    else
        once binaryen npm install --prefix "$TOOLS/binaryen" --no-audit --no-fund binaryen@121
        WASM_OPT=$TOOLS/binaryen/node_modules/.bin/wasm-opt
    fi
}

install_node_packages() {
    command -v npm >/dev/null || fail "the playground needs Node 20 and npm"
    [[ wasm/node_modules/.package-lock.json -nt wasm/package-lock.json ]] || npm --prefix wasm ci --no-audit --no-fund
}

# install_debian PACKAGE...
install_debian() {
    dpkg --status "$@" >/dev/null 2>&1 && return
    local as_root=()
    [[ $EUID == 0 ]] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq --yes "$@"
}
