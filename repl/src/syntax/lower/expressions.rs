//! Lowers literals, operators and paths.

use super::Lowerer;
use super::collections::misplaced_star;
use crate::syntax::divisions::refuse_floor_division;
use crate::syntax::tree::{Block, Expr, ExprKind, Ident};
use crate::syntax::{Diagnostic, Global, Node, Op, Path, Piece, Result, Root, Step, Target, Variable};

impl Lowerer<'_> {
    pub(super) fn expression(&mut self, expr: &Expr) -> Result<Node> {
        self.check_comment(expr)?;
        let checks = self.presence_checks.len();
        let mut op = self.operation(expr)?;
        self.find_glance(&mut op);
        Ok(self.after_checks(checks, op.at(expr.at)))
    }

    fn operation(&mut self, expr: &Expr) -> Result<Op> {
        let at = expr.at;
        match &expr.kind {
            ExprKind::None => Ok(Op::None),
            ExprKind::Bool(value) => Ok(Op::Bool(*value)),
            ExprKind::Int(value) => Ok(Op::Int(*value)),
            ExprKind::Float(value) => Ok(Op::Float(*value)),
            ExprKind::Char(value) => Ok(Op::Char(*value)),
            ExprKind::Str(text) => Ok(Op::Text(self.literal(text))),
            ExprKind::Template(pieces) => self.template(pieces, at).map(Op::Format),
            ExprKind::Array(items) => self.array(items, expr.parenthesized),
            ExprKind::Starred(_) => Err(misplaced_star(at)),
            ExprKind::Dict(entries) => self.dict(entries),
            ExprKind::Comprehension(written) => self.comprehension(written, at),
            ExprKind::Map(entries) => self.map(entries),
            ExprKind::Unary(op, operand) => self.boxed(operand).map(|operand| Op::Unary(*op, operand)),
            ExprKind::Binary(op, operands) => self.each(operands).map(|operands| Op::Binary(*op, operands)),
            ExprKind::Slice(bounds) => self.each(bounds).map(Op::Slice),
            ExprKind::Ellipsis => Ok(Op::Ellipsis),
            ExprKind::Name(_) | ExprKind::Global(_) | ExprKind::Attribute(..) | ExprKind::Index(..) => self.read(expr),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, at),
            ExprKind::Optional(parts) => self.optional(parts, at),
            ExprKind::Subject => Ok(self.frame.subjects.last().map_or(Op::None, |subject| Op::Variable(*subject))),
            ExprKind::Closure(function) => self.function(function, None, true),
            ExprKind::Block(body) => self.block(body, at).map(|block| block.op),
            ExprKind::If(branches, otherwise) => self.if_chain(branches, otherwise.as_ref(), at),
            ExprKind::Switch(subject, arms) => self.switch(subject, arms),
            ExprKind::While(condition, body) => self.while_loop(condition, body),
            ExprKind::Do { body, until, condition } => self.do_loop(body, *until, condition),
            ExprKind::For { pattern, counter, iterable, body } => {
                self.for_loop(pattern, counter.as_ref(), iterable, body, at)
            }
            ExprKind::With { context, alias, body } => self.with(context, alias.as_ref(), body),
        }
    }

    pub(super) fn boxed(&mut self, expr: &Expr) -> Result<Box<Node>> {
        self.expression(expr).map(Box::new)
    }

    pub(super) fn all(&mut self, exprs: &[Expr]) -> Result<Vec<Node>> {
        exprs.iter().map(|expr| self.expression(expr)).collect()
    }

    fn each<const N: usize>(&mut self, exprs: &[Expr; N]) -> Result<Box<[Node; N]>> {
        let mut nodes = Box::new(std::array::from_fn(|_| Op::None.at(0)));
        for (node, expr) in nodes.iter_mut().zip(exprs) {
            *node = self.expression(expr)?;
        }
        Ok(nodes)
    }

    fn check_comment(&self, expr: &Expr) -> Result<()> {
        use ExprKind::{Attribute, Binary, Call, Float, Global, Index, Int, Name, Unary};
        let may_be_number =
            matches!(expr.kind, Int(_) | Float(_) | Name(_) | Global(_) | Attribute(..) | Index(..) | Call(..))
                || matches!(expr.kind, Unary(..) | Binary(..));
        match expr.comment.clone().filter(|_| may_be_number) {
            Some(comment) => refuse_floor_division(self.text, comment, |name| self.is_known(name)),
            None => Ok(()),
        }
    }

    fn map(&mut self, entries: &[(Ident, Expr)]) -> Result<Op> {
        let mut seen = std::collections::HashSet::new();
        let entry = |(key, value): &(Ident, Expr)| match seen.insert(key.name.clone()) {
            true => Ok((self.literal(&key.name), self.expression(value)?)),
            false => Err(Diagnostic::new(key.at, format!("the key `{}` is given twice", key.name))),
        };
        entries.iter().map(entry).collect::<Result<_>>().map(Op::Map)
    }

    fn template(&mut self, pieces: &[Piece<Block>], at: usize) -> Result<Vec<Piece<Node>>> {
        let piece = |piece: &Piece<Block>| match piece {
            Piece::Text(text) => Ok(Piece::Text(text.clone())),
            Piece::Hole { value, repr, spec } => {
                Ok(Piece::Hole { value: self.block(value, at)?, repr: *repr, spec: self.template(spec, at)? })
            }
        };
        pieces.iter().map(piece).collect()
    }

    /// A block that keeps the value of `subject` in a variable without a name, for what `rest` makes.
    pub(super) fn with_subject(
        &mut self,
        subject: &Expr,
        rest: impl FnOnce(&mut Self, Variable) -> Result<Node>,
    ) -> Result<Op> {
        let value = self.boxed(subject)?;
        self.open_block();
        let slot = self.new_slot();
        let statements =
            vec![Op::Assign(Box::new(Target::Declare(slot)), value).at(subject.at), rest(self, Variable::Local(slot))?];
        Ok(Op::Block(statements, self.close_block()))
    }

    fn optional(&mut self, [subject, rest]: &[Expr; 2], at: usize) -> Result<Op> {
        self.with_subject(subject, |lowerer, subject| {
            lowerer.frame.subjects.push(subject);
            let rest = lowerer.boxed(rest)?;
            lowerer.frame.subjects.pop();
            Ok(Op::If(vec![(Op::IsNone(subject).at(at), Op::None.at(at))], Some(rest)).at(at))
        })
    }

    fn read(&mut self, expr: &Expr) -> Result<Op> {
        Ok(match self.path(expr)? {
            Path { root: Root::Variable { variable, .. }, steps, .. } if steps.is_empty() => Op::Variable(variable),
            path => Op::Read(Box::new(path)),
        })
    }

    /// Splits an expression into a root, and the attributes and indices that follow it.
    pub(super) fn path(&mut self, expr: &Expr) -> Result<Path> {
        let root = match &expr.kind {
            ExprKind::Name(name) => self.root(name, expr.at)?,
            ExprKind::Global(name) => Root::Global(Global { is_variable: false, ..self.global(name, expr.at) }),
            ExprKind::Attribute(owner, _) | ExprKind::Index(owner, ..) => {
                let mut path = self.path(owner)?;
                return self.add_step(&mut path, expr).map(|()| path);
            }
            _ => Root::Temporary(self.expression(expr)?),
        };
        Ok(Path { root, steps: Vec::new(), is_quiet: true })
    }

    fn add_step(&mut self, path: &mut Path, expr: &Expr) -> Result<()> {
        let step = match &expr.kind {
            ExprKind::Attribute(_, name) => Step::Attribute(name.clone()),
            ExprKind::Index(_, items, is_tuple) => {
                let mut items = self.all(items)?;
                path.is_quiet &= items.iter().all(Node::is_quiet);
                items.pop_if(|_| !is_tuple).map_or(Step::Indices(items), Step::Index)
            }
            _ => return Ok(()),
        };
        path.steps.push((step, expr.at));
        Ok(())
    }

    /// Lowers the path of an expression that is not evaluated as a whole.
    pub(super) fn checked_path(&mut self, expr: &Expr) -> Result<Path> {
        self.check_comment(expr)?;
        self.path(expr)
    }
}
