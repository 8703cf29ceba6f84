//! Recognises Python written by habit, and says what to write instead.

use super::Parser;
use crate::syntax::divisions::refuse_floor_division;
use crate::syntax::tree::{Expr, ExprKind};
use crate::syntax::{BinaryOp, Diagnostic, Result, UnaryOp};

const NO_IMPORT: &str = "`torch`, `nn`, `F` and `math` are predefined, so leave this import out; \
    a script file is imported with `import \"file\" as name;`";

impl Parser<'_> {
    /// Refuses a statement that starts the Python way.
    pub(super) fn refuse_python_statement(&self) -> Result<()> {
        let (first, second) = (self.peek(), self.peek_at(1));
        let has_operand = second.is_atom() && !second.starts_line && !second.is("in");
        let advice = match first.text {
            "def" => "a function is written `fn name(a, b) { ... }`, not with `def`",
            "import" if second.is_word() && !self.declares(second.text) => NO_IMPORT,
            "from" if has_operand => NO_IMPORT,
            "elif" => "write `else if`, not `elif`",
            "raise" if has_operand => "write `throw \"message\";`, not `raise`",
            "assert" if has_operand || second.is("!") => "write `assert(condition, \"message\");` with parentheses",
            "pass" if second.is(";") || second.is("}") => "there is no `pass`; leave the braces empty",
            "@" => "there are no decorators; use a `with` block, and leave out `self` to make a method static",
            _ => return Ok(()),
        };
        Err(Diagnostic::new(first.at, advice))
    }

    /// Whether an earlier `let` or `const` has this name, which may then hold the path of an import.
    fn declares(&self, name: &str) -> bool {
        self.tokens[..self.next].windows(2).any(|pair| (pair[0].is("let") || pair[0].is("const")) && pair[1].is(name))
    }

    /// Advice for a next token that fits nowhere, if Python would take it.
    pub(super) fn python_habit(&self) -> Option<Diagnostic> {
        // A comment that was meant as a division has swallowed the rest of its line.
        if let Some(comment) =
            self.previous().comment.clone().filter(|_| self.previous().is_atom() || self.previous().closes())
            && let Err(problem) = refuse_floor_division(self.text, comment, |_| true)
        {
            return Some(problem);
        }
        let token = self.peek();
        let advice = match token.text {
            "and" => "write `&&`, not `and`",
            "or" => "write `||`, not `or`",
            "not" if self.peek_at(1).is("in") => "write `!in`, not `not in`",
            "not" => "write `!`, not `not`",
            "is" => "write `==` or `!=`, not `is`",
            "except" => "write `catch (problem) { ... }`, not `except`",
            "if" if !token.starts_line => "a conditional value is written `if condition { a } else { b }`",
            _ if self.previous().is("lambda") => "a closure is written `|x| x + 1`, not with `lambda`",
            ":" if self.previous().is_word() && self.tokens[self.next.saturating_sub(2)].is("let") => {
                "a variable has no type annotation"
            }
            ":" if self.peek_at(1).starts_line || self.brackets.is_empty() => {
                "a block goes between braces, not after a colon"
            }

            ":" | "->" if self.in_signature() => "parameters and results have no type annotations",
            _ => return None,
        };
        Some(Diagnostic::new(token.at, advice))
    }

    fn in_signature(&self) -> bool {
        self.tokens[..self.next].iter().rev().take_while(|token| !token.is("{")).any(|token| token.is("fn"))
    }
}

/// Refuses operands whose grouping a Python reader would take differently.
pub(super) fn check_operands(op: BinaryOp, at: usize, left: &Expr, right: &Expr) -> Result<()> {
    if op == BinaryOp::Pow && is_negated(left) {
        return Err(Diagnostic::new(left.at, "`-x ** y` is ambiguous; write `-(x ** y)` or `(-x) ** y`"));
    }
    if op.is_comparison() && !left.parenthesized && matches!(left.kind, ExprKind::Unary(UnaryOp::Not, _)) {
        let symbol = op.symbol();
        let message = format!("`!` binds tighter than Python's `not`; write `!(a {symbol} b)` or `(!a) {symbol} b`");
        return Err(Diagnostic::new(left.at, message));
    }
    if matches!(&left.kind, ExprKind::Call(callee, _) if callee.is_name("assert")) {
        return Err(Diagnostic::new(at, "this is outside the assertion; put the whole condition in `assert(...)`"));
    }
    for inner in [left, right].into_iter().filter_map(Expr::bare_operator) {
        let (outer_symbol, inner_symbol) = (op.symbol(), inner.symbol());
        if op.is_comparison() && inner.is_comparison() {
            return Err(Diagnostic::new(at, "comparisons do not chain; write `a <= b && b <= c`"));
        }
        if python_strength(inner).zip(python_strength(op)).is_some_and(|(inner, outer)| inner < outer) {
            let message = format!(
                "Python and Rhai group `{inner_symbol}` and `{outer_symbol}` differently; add parentheses to say \
                 which comes first"
            );
            return Err(Diagnostic::new(at, message));
        }
    }
    Ok(())
}

fn is_negated(expr: &Expr) -> bool {
    !expr.parenthesized
        && match expr.kind {
            ExprKind::Unary(op, _) => matches!(op, UnaryOp::Minus | UnaryOp::Invert),
            ExprKind::Int(value) => value < 0,
            ExprKind::Float(value) => value.is_sign_negative(),
            _ => false,
        }
}

/// Python's order of binding. Ranges and `??` have no place in it.
fn python_strength(op: BinaryOp) -> Option<u8> {
    Some(match op {
        BinaryOp::Or => 1,
        BinaryOp::And => 2,
        BinaryOp::BitOr => 4,
        BinaryOp::BitXor => 5,
        BinaryOp::BitAnd => 6,
        _ if op.is_comparison() => 3,
        _ if op.is_shift() => 7,
        _ if op.is_arithmetic() => op.strength(),
        _ => return None,
    })
}
