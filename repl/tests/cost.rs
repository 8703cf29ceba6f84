//! Everyday uses of a list, map, dict or text allocate as little for a vast one as for a tiny one.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use mindtorch_repl::{Interpreter, Settings};

struct Counting;

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

// SAFETY: every request goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that one `step` allocates on average, after `setup` has made something of `n` elements.
fn bytes_per_step(setup: &str, step: &str, n: usize) -> usize {
    const STEPS: usize = 400;
    let mut settings = Settings::default();
    settings.strict = true;
    let mut interpreter = Interpreter::new(settings);
    let mut run = |script: String| {
        let before = ALLOCATED.get();
        interpreter.run_script("test", &script).unwrap_or_else(|error| panic!("{setup} {step}\n{error}"));
        ALLOCATED.get() - before
    };
    run(format!(
        "const N = {n}; class Box {{}} fn same(x) {{ x }} class Net(nn.Module) {{ fn forward(self, x) {{ len(x) }} }} \
         let net = Net(); {setup};"
    ));
    // The first rounds may index, convert or grow it.
    run(format!("for i in 0..2 {{ {step}; }}"));
    run(format!("for i in 2..{STEPS} + 2 {{ {step}; }}")) / STEPS
}

#[track_caller]
fn takes_constant_room(setup: &str, step: &str) {
    let [tiny, vast] = [10, 5000].map(|n| bytes_per_step(setup, step, n));
    // One copy would be 5,000 bytes at the least.
    assert!(vast < tiny + 2000, "`{step}` after `{setup}` allocates {vast} bytes instead of {tiny}");
}

/// How `VALUE` comes to be held, and how it is reached there.
const HOLDERS: &[(&str, &str)] = &[
    ("let x = VALUE", "x"),
    ("let x = VALUE; let f = || x", "x"),
    ("let h = [VALUE]", "h[0]"),
    ("let h = #{k: VALUE}", "h.k"),
    ("let h = dict(k=VALUE)", "h[\"k\"]"),
    ("let h = dict(k=[dict(j=VALUE)])", "h.k[0].j"),
    ("let h = Box(); h.k = VALUE", "h.k"),
    ("net.k = VALUE", "net.k"),
    ("let h = nn.ReLU(); h.k = VALUE", "h.k"),
    ("let h = shared_list([VALUE])", "h[0]"),
];

fn wherever_held(value: &str, steps: &[&str]) {
    for (setup, place) in HOLDERS {
        takes_constant_room(&setup.replace("VALUE", value), &steps.join("; ").replace('$', place));
    }
}

#[test]
fn lists() {
    let reads = ["same($)", "net($)", "len($)", "$.len", "$[-1]", "$[-3:]", "if $ {}", "next(iter($))", "dict(k=$)"];
    let changes = ["$.append(i)", "push($, len($))", "$ += [i]", "$.pop()", "$[0] = i", "$[len($) - 1] += 1"];
    wherever_held("[0] * N", &[&reads[..], &changes].concat());
}

#[test]
fn text() {
    let reads =
        ["same($)", "net($)", "len($)", "$[N]", "$[-3:]", "if $ {}", "next(iter($))", "dict(k=$)", "$ == \"a\""];
    wherever_held("\"春a\" * N", &[&reads[..], &["$ += \"眠\"", "$ += $[i]"]].concat());
    takes_constant_room("let s = \"春\" * N", "s = s + \"a\"");
}

#[test]
fn maps_and_dicts() {
    let fill = "for k in 0..N { m[str(k)] = k; } m }";
    let reads =
        ["same($)", "len($)", "\"5\" in $", "\"5\" in $.keys()", "if $ {}", "$.get(\"x\", 0)", "next(iter($.items()))"];
    let changes = ["$[`new${i}`] = i", "$[`new${i}`] += 1", "$.pop(next(iter($)))"];
    let steps = [&reads[..], &changes].concat().join("; ").replace("`new${i}`", "\"new\" + i");
    wherever_held(&format!("{{ let m = dict(); {fill}"), &[&steps]);
    wherever_held(&format!("{{ let m = #{{}}; {fill}"), &[&steps]);
}

#[test]
fn appending_to_what_setdefault_gives() {
    for made in ["dict(k=[0] * N)", "#{k: [0] * N}", "collections.OrderedDict(k=[0] * N)"] {
        wherever_held(made, &["$.setdefault(\"k\", []).append(i)"]);
    }
}

#[test]
fn what_the_library_has_made() {
    takes_constant_room("let d = json.loads(json.dumps(dict(k=[0] * N, s=\"a\" * N)))", "d.k.append(d.k[0]); d.s[0]");
    takes_constant_room(
        "let layers = nn.ModuleList(range(N).map(|_| nn.ReLU()))",
        "layers[-1]; len(layers); layers.append(layers[i])",
    );
}

#[test]
fn the_measure_notices_a_copy() {
    assert!(bytes_per_step("let a = [0] * N", "a.copy()", 5000) > 5000);
}
