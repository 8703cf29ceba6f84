//! Running an op without a model, as if it were compiled on demand.

use super::engine::{Buffers, Descriptions, Request};
use crate::base::abi::*;
use crate::base::status::{Result, require};
use crate::card::entry::exports;

const PRECISION_MODE: i32 = 0;

exports! { Compiler, sim;
    fn aclSetCompileopt(option: aclCompileOpt, value: Text) -> aclError {
        let value = value.read()?;
        if option.0 == PRECISION_MODE {
            sim.keeps_dtypes = value == "must_keep_origin_dtype";
        }
        Ok(())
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

fn check_options(engine: aclopEngineType, origin: aclopCompileType) -> Result<()> {
    require!((0..=2).contains(&engine.0), BAD_PARAMETER, "there is no engine {}", engine.0);
    require!(origin.0 == 0, BAD_PARAMETER, "the simulated ops are built in, so the flag must be ACL_COMPILE_SYS");
    Ok(())
}
