//! What each family of Ascend chips can do.

/// The abilities of a card's chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Chip {
    pub family: &'static str,
    /// Whether the cube unit multiplies float32 as it is, rather than through float16.
    pub float32_cube: bool,
    pub bfloat16: bool,
    /// Whether the vendor supports the bulk of the ACLNN operators on it.
    pub aclnn: bool,
    /// Whether it has the kernels of AdamW and attention, whose absence CANN reports only when it is too late to decline,
    /// and those of RMS norm for half inputs with float32 weights.
    pub transformer_kernels: bool,
}

impl Chip {
    /// The chip that `aclrtGetSocName` calls `name`.
    pub fn named(name: &str) -> Self {
        let older =
            |family| Self { family, float32_cube: false, bfloat16: false, aclnn: true, transformer_kernels: false };
        let newer =
            |family| Self { family, float32_cube: true, bfloat16: true, aclnn: true, transformer_kernels: true };
        match name.strip_prefix("Ascend").unwrap_or(name) {
            // Plain "910B" is a bin of the first generation; the second always has a digit after the B.
            "910" | "910A" | "910B" | "910ProA" | "910ProB" | "910PremiumA" => older("910A"),
            model if model.starts_with("910B") => newer("910B"),
            model if model.starts_with("910_93") => newer("A3"),
            model if model.starts_with("950") => newer("950"),
            model if model.starts_with("310P") => older("310P"),
            model if model.starts_with("310") => Self { aclnn: false, ..older("310B") },
            // Assuming a newer chip fails loudly if wrong; assuming an older one would lose precision in silence.
            _ => newer("unknown"),
        }
    }

    /// A 950's batch norm saves 1/std where older chips save the variance, and its dropout has no bfloat16.
    pub fn may_be_like_a_950(self) -> bool {
        matches!(self.family, "950" | "unknown")
    }

    pub fn sorts_float32_as_float16(self) -> bool {
        self.family == "910A"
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
            assert_eq!((chip.family, chip.float32_cube, chip.bfloat16), (family, float32_cube, bfloat16));
        }
    }
}
