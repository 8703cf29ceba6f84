//! Running an op without a model, as if it were compiled on demand.

use super::engine::{Buffers, Descriptions, Request};
use crate::base::abi::*;
use crate::base::settings::is_910b;
use crate::base::status::{Failure, Result, code, require};
use crate::card::entry::exports;
use crate::card::state::Sim;

const PRECISION_MODE: i32 = 0;
const JIT_COMPILE: i32 = 10;

exports! { Compiler, sim;
    fn aclSetCompileopt(option: aclCompileOpt, value: Text) -> aclError {
        let value = value.read()?;
        if option.0 == PRECISION_MODE {
            sim.keeps_dtypes = value == "must_keep_origin_dtype";
        }
        sim.compiler_options.insert(option.0, value);
        Ok(())
    }
    fn aclGetCompileoptSize(option: aclCompileOpt) -> usize {
        Ok(compiler_option(sim, option).map_or(0, |value| value.len() + 1))
    }
    fn aclGetCompileopt(option: aclCompileOpt, value: TextRoom, room: usize) -> aclError {
        let unset = || Failure::new(code::UNSUPPORTED, "the option was not set");
        value.write(compiler_option(sim, option).ok_or_else(unset)?, room)
    }
    fn aclopCompileAndExecute(
        op: Text, input_count: i32, inputs: Descriptions, input_data: Buffers, output_count: i32, outputs: Descriptions,
        output_data: Buffers, attributes: Handle<aclopAttr>, engine: aclopEngineType, origin: aclopCompileType,
        _op_path: Text, stream: aclrtStream
    ) -> aclError {
        check_options(engine, origin)?;
        let request = Request::new(sim, op, [(input_count, inputs), (output_count, outputs)], attributes)?;
        request.execute(sim, [input_data, output_data], stream, true)
    }
}

fn compiler_option(sim: &Sim, option: aclCompileOpt) -> Option<&str> {
    let default = (option.0 == JIT_COMPILE).then(|| if is_910b() { "disable" } else { "enable" });
    sim.compiler_options.get(&option.0).map(String::as_str).or(default)
}

fn check_options(engine: aclopEngineType, origin: aclopCompileType) -> Result<()> {
    require!((0..=2).contains(&engine.0), BAD_PARAMETER, "there is no engine {}", engine.0);
    require!(origin.0 == 0, BAD_PARAMETER, "the simulated ops are built in, so the flag must be ACL_COMPILE_SYS");
    Ok(())
}
