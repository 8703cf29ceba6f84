//! Printing a module as PyTorch does.

use std::fmt;

use super::Module;

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, extra, children) = (self.class_name(), self.extra_repr(), self.child_entries());
        if self.is_parametrized() {
            f.write_str("Parametrized")?;
        }
        if children.is_empty() && !extra.contains('\n') {
            return write!(f, "{name}({extra})");
        }
        writeln!(f, "{name}(")?;
        let printed: Vec<_> = children.iter().map(|(name, child)| (name, child.to_string())).collect();
        let folds = self.base_name() == "ModuleList";
        let children = printed.chunk_by(|left, right| folds && left.1 == right.1).map(|run| {
            let ((first, text), count) = (&run[0], run.len());
            if count == 1 {
                format!("({first}): {text}")
            } else {
                format!("({first}-{}): {count} x {text}", run[count - 1].0)
            }
        });
        for entry in extra.lines().map(str::to_owned).chain(children) {
            entry.lines().try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        f.write_str(")")
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
