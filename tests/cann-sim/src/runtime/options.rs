//! What a client asks about the process, or sets for it. No simulated kernel times out or varies from run to run.

use crate::base::abi::*;
use crate::base::settings::{Layout, SETTINGS};
use crate::base::status::{Result, require};
use crate::card::entry::exports;

exports! { Runtime, sim;
    fn aclsysGetCANNVersion(_package: aclCANNPackageName, version: Ptr<aclCANNPackageVersion>) -> aclError {
        let parts = if SETTINGS.layout == Layout::Eight { ["8", "2", "RC1"] } else { ["8", "5", "0"] };
        let mut fields = [0; 512];
        for (start, text) in [(0, &*parts.join(".")), (128, parts[0]), (192, parts[1]), (256, parts[2])] {
            fields[start..][..text.len()].copy_from_slice(text.as_bytes());
        }
        version.write(aclCANNPackageVersion(fields))
    }
    fn aclrtSetSysParamOpt(option: aclSysParamOpt, value: i64) -> aclError {
        require!(matches!(value, 0 | 1), BAD_PARAMETER, "option {} cannot be {value}", option.0);
        sim.system_options[system_option(option)?] = value;
        Ok(())
    }
    fn aclrtGetSysParamOpt(option: aclSysParamOpt, value: Ptr<i64>) -> aclError {
        value.write(sim.system_options[system_option(option)?])
    }
    fn aclrtSetOpExecuteTimeOut(_seconds: u32) -> aclError {
        sim.context().map(drop)
    }
    fn aclrtSetOpWaitTimeout(_seconds: u32) -> aclError {
        sim.context().map(drop)
    }
    fn aclrtSetStreamOverflowSwitch(stream: aclrtStream, on: u32) -> aclError {
        require!(on <= 1, BAD_PARAMETER, "the flag is not 0 or 1");
        sim.stream(stream.0).map(drop)
    }
    fn aclrtPeekAtLastError(level: aclrtLastErrLevel) -> aclError {
        last_error(level)
    }
    fn aclrtGetLastError(level: aclrtLastErrLevel) -> aclError {
        last_error(level)
    }
}

fn system_option(option: aclSysParamOpt) -> Result<usize> {
    require!((0..3).contains(&option.0), BAD_PARAMETER, "there is no option {}", option.0);
    Ok(option.0 as usize)
}

/// torch_npu asks this to learn of broken hardware, which is not simulated.
fn last_error(level: aclrtLastErrLevel) -> Result<()> {
    require!(level.0 == 0, BAD_PARAMETER, "there is no level {}", level.0);
    Ok(())
}
