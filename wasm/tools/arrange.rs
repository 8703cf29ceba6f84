//! Names a module's functions so that similar ones are neighbours in the order of names, which wasm-opt then applies.
//!
//! gzip sees only the last 32 KB, and generic code repeats itself over far longer distances.

use std::collections::HashMap;
use std::error::Error;
use std::fs;

use wasm_encoder::{NameMap, NameSection, Section};
use wasmparser::{Operator, Parser, Payload};

/// Functions below this index are called with one byte less.
const SHORT_INDICES: usize = 128;
/// How many bytes of the latest functions the next one is compared with.
const WINDOW: usize = 16 << 10;
/// The length of the runs of bytes that are compared.
const RUN: usize = 6;
/// A run that more functions have than this says nothing about any of them.
const COMMON: usize = 200;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: arrange MODULE")?;
    let mut module = fs::read(&path)?;
    let (mut bodies, mut calls, mut imported) = (Vec::new(), HashMap::<usize, usize>::new(), 0);
    for payload in Parser::new(0).parse_all(&module) {
        match payload? {
            // The module imports nothing but functions.
            Payload::ImportSection(imports) => imported = imports.count() as usize,
            Payload::CodeSectionEntry(body) => {
                bodies.push(body.as_bytes());
                for operator in body.get_operators_reader()? {
                    if let Operator::Call { function_index } = operator? {
                        *calls.entry(function_index as usize).or_default() += 1;
                    }
                }
            }
            _ => {}
        }
    }
    let mut most_called: Vec<usize> = (0..bodies.len()).collect();
    most_called.sort_by_key(|function| std::cmp::Reverse(calls.get(&(function + imported))));
    most_called.truncate(SHORT_INDICES.saturating_sub(imported));

    let mut ranks: Vec<(usize, usize)> = arranged(&bodies, most_called).into_iter().zip(0..).collect();
    ranks.sort_unstable();
    let (mut names, mut section) = (NameMap::new(), NameSection::new());
    ranks.iter().for_each(|(function, rank)| names.append((function + imported) as u32, &format!("f{rank:06}")));
    section.functions(&names);
    section.append_to(&mut module);
    Ok(fs::write(path, module)?)
}

/// The functions that have a run of bytes, and how many of them are in the window.
#[derive(Default)]
struct Run {
    holders: Vec<usize>,
    in_window: i32,
}

/// Completes `order`, always with the function that has the greatest share of its runs in the window.
fn arranged(bodies: &[&[u8]], mut order: Vec<usize>) -> Vec<usize> {
    let mut runs = HashMap::<&[u8], Run>::new();
    let mut runs_of = vec![Vec::new(); bodies.len()];
    for (function, body) in bodies.iter().enumerate() {
        for bytes in body.windows(RUN) {
            let holders = &mut runs.entry(bytes).or_default().holders;
            if holders.last() != Some(&function) {
                holders.push(function);
                runs_of[function].push(bytes);
            }
        }
    }
    let mut shares = vec![0.0_f64; bodies.len()];
    let mut count = |function: usize, step: i32, shares: &mut [f64]| {
        for bytes in &runs_of[function] {
            let run = runs.entry(bytes).or_default();
            run.in_window += step;
            if run.in_window == step.max(0) && run.holders.len() <= COMMON {
                // The constant keeps tiny functions from always winning.
                run.holders.iter().for_each(|&one| shares[one] += f64::from(step) / (runs_of[one].len() + 20) as f64);
            }
        }
    };
    let (mut oldest, mut size) = (0, 0);
    for newest in 0..bodies.len() {
        if newest == order.len() {
            order.extend((0..bodies.len()).max_by(|&a, &b| shares[a].total_cmp(&shares[b])));
        }
        shares[order[newest]] = f64::NEG_INFINITY;
        count(order[newest], 1, &mut shares);
        size += bodies[order[newest]].len();
        while size > WINDOW && oldest < newest {
            count(order[oldest], -1, &mut shares);
            size -= bodies[order[oldest]].len();
            oldest += 1;
        }
    }
    order
}
