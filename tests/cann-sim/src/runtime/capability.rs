//! What a chip has, after the platform files of hicann/runtime.

use crate::base::abi::*;
use crate::base::settings::SETTINGS;
use crate::base::status::require;
use crate::card::entry::exports;

exports! { Runtime, sim;
    fn aclGetDeviceCapability(id: u32, what: aclDeviceInfo, value: Ptr<i64>) -> aclError {
        require!((id as usize) < sim.cards.len(), BAD_PARAMETER, "there is no card {id}");
        require!((0..3).contains(&what.0), BAD_PARAMETER, "there is no aclDeviceInfo {}", what.0);
        // Cube cores, vector cores, and the bytes of the L2 cache.
        let facts = match SETTINGS.chip.soc_name().to_bytes() {
            b"Ascend910B4" => [20, 40, 96 << 20],
            b"Ascend950PR_9599" => [36, 72, 128 << 20],
            b"Ascend310P3" => [8, 7, 16 << 20],
            b"Ascend310B4" => [1, 1, 4 << 20],
            _ => [32, 0, 32 << 20],
        };
        value.write(facts[what.0 as usize])
    }
}
