#!/usr/bin/env bash
# Builds the playground into wasm/dist, installing what is missing. With --serve [PORT], then serves it on localhost.
# Needs Rust and Node 20.
source "$(dirname "$0")/../.ci/tools.sh"
[[ ${1:---serve} == --serve ]] || fail "usage: wasm/build.sh [--serve [PORT]]"

tool() {
    cargo run --locked --package mindtorch-wasm --features tools --bin "$1" -- "${@:2}"
}

step "the WebAssembly module"
wasm_cargo build --locked --package mindtorch-wasm --lib --profile web
tool bindgen "$CROSS_TARGET_DIR/wasm32-unknown-unknown/web/mindtorch_wasm.wasm" wasm/pkg
install_wasm_opt
module=wasm/pkg/mindtorch_bg.wasm
# Merging and inlining make the module smaller, but its packed form larger.
"$WASM_OPT" -Oz --skip-pass=merge-similar-functions --skip-pass=inlining-optimizing --zero-filled-memory \
    --strip-debug --strip-producers $module -o $module
tool pack $module

step "the page"
install_node_packages
node wasm/tools/bundle.mjs

if [[ ${1:-} == --serve ]]; then
    exec node wasm/tools/serve.mjs "${2:-8000}"
fi
