//! What each family of Ascend chips can do. The operators that one must avoid are in `aclnn/exceptions.rs`.

use std::fmt;

/// Chips that have the same operators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Ascend910A,
    Ascend910B,
    A3,
    Ascend950,
    Ascend310P,
    Ascend310B,
    Unknown,
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ascend910A => "910A",
            Self::Ascend910B => "910B",
            Self::A3 => "A3",
            Self::Ascend950 => "950",
            Self::Ascend310P => "310P",
            Self::Ascend310B => "310B",
            Self::Unknown => "unknown",
        })
    }
}

/// The abilities of a card's chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Chip {
    pub family: Family,
    /// Whether the cube unit multiplies float32 as it is, rather than through float16.
    pub float32_cube: bool,
    pub bfloat16: bool,
    /// Whether it has the kernels of AdamW and attention, whose absence CANN reports only when it is too late to decline,
    /// those of RMS norm for half inputs with float32 weights, and the other fused operators.
    pub transformer_kernels: bool,
}

impl Chip {
    /// The chip that `aclrtGetSocName` calls `name`.
    pub fn named(name: &str) -> Self {
        let older = |family| Self { family, float32_cube: false, bfloat16: false, transformer_kernels: false };
        let newer = |family| Self { family, float32_cube: true, bfloat16: true, transformer_kernels: true };
        match name.strip_prefix("Ascend").unwrap_or(name) {
            // Plain "910B" is a bin of the first generation; the second always has a digit after the B.
            "910" | "910A" | "910B" | "910ProA" | "910ProB" | "910PremiumA" => older(Family::Ascend910A),
            model if model.starts_with("910B") => newer(Family::Ascend910B),
            model if model.starts_with("910_93") => newer(Family::A3),
            model if model.starts_with("950") => newer(Family::Ascend950),
            model if model.starts_with("310P") => older(Family::Ascend310P),
            model if model.starts_with("310") => older(Family::Ascend310B),
            // Assuming a newer chip fails loudly if wrong; assuming an older one would lose precision in silence.
            _ => newer(Family::Unknown),
        }
    }

    /// A 950's batch norm saves 1/std where older chips save the variance.
    pub fn may_be_like_a_950(self) -> bool {
        matches!(self.family, Family::Ascend950 | Family::Unknown)
    }

    pub fn sorts_float32_as_float16(self) -> bool {
        self.family == Family::Ascend910A
    }

    /// Whether float32 matrices must be cast for it, which the other older chips do themselves.
    pub fn multiplies_only_float16(self) -> bool {
        self.family == Family::Ascend310B
    }

    /// Whether float16 stops at 65504, in place of infinity.
    #[cfg(feature = "samples")]
    pub fn saturates_float16(self) -> bool {
        matches!(self.family, Family::Ascend910A | Family::Ascend310P | Family::Ascend310B)
    }

    pub fn captures_graphs(self) -> bool {
        !matches!(self.family, Family::Ascend910A | Family::Ascend310B)
    }

    pub fn has_hccl(self) -> bool {
        self.family != Family::Ascend310B
    }

    /// A 310P's HCCL has no broadcast, reduce, send or recv, and does not reduce int64.
    pub fn has_all_collectives(self) -> bool {
        self.family != Family::Ascend310P
    }
}

#[cfg(test)]
mod tests {
    use super::Chip;

    #[test]
    fn names_map_to_families() {
        for (name, family, float32_cube, bfloat16) in [
            ("Ascend910B", "910A", false, false),
            ("Ascend910ProB", "910A", false, false),
            ("Ascend910B2C", "910B", true, true),
            ("Ascend910_9391", "A3", true, true),
            ("Ascend310P3", "310P", false, false),
            ("Ascend310B4", "310B", false, false),
            ("Ascend950PR_9599", "950", true, true),
            ("Ascend990", "unknown", true, true),
        ] {
            let chip = Chip::named(name);
            assert_eq!(
                (chip.family.to_string(), chip.float32_cube, chip.bfloat16),
                (family.into(), float32_cube, bfloat16)
            );
        }
    }
}
