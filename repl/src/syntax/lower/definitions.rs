//! Lowers functions, classes, imports and exports.

use std::sync::Arc;

use super::names::Role;
use super::scopes::default_of;
use super::{Frame, Lowerer};
use crate::syntax::tree::{self, Block, Expr, ExprKind, Ident, Stmt, StmtKind};
use crate::syntax::{Body, ClassDefinition, Diagnostic, Ending, Function, Name, Node, Op, Result, Target, Variable};

impl Lowerer<'_> {
    /// Defines every function before the first statement runs.
    pub(super) fn hoist_functions(&mut self, script: &Block) -> Result<Vec<Node>> {
        let mut groups: Vec<Vec<&tree::Function>> = Vec::new();
        for statement in script {
            let StmtKind::Function { function, private } = &statement.kind else { continue };
            let Ident { name, at } = &function.name;
            self.out.private.extend(private.then(|| name.clone()));
            match groups.iter_mut().find(|group| group[0].name.name == *name) {
                Some(group) if group.iter().any(|other| other.parameters.len() == function.parameters.len()) => {
                    return Err(Diagnostic::new(*at, format!("the function `{name}` is defined twice")));
                }
                Some(group) => group.push(function),
                None => groups.push(vec![function]),
            }
        }
        let define = |group: Vec<&tree::Function>| {
            let Ident { name, at } = &group[0].name;
            let function = match group[..] {
                [only] => self.function(only, None, false)?,
                _ => Op::Overloads(self.functions(group.iter().copied(), None)?),
            };
            Ok(Op::Assign(Box::new(Target::Function(self.global_index(name))), Box::new(function.at(*at))).at(*at))
        };
        groups.into_iter().map(define).collect()
    }

    fn functions<'f>(
        &mut self,
        functions: impl Iterator<Item = &'f tree::Function>,
        class: Option<&str>,
    ) -> Result<Vec<Node>> {
        functions.map(|function| Ok(self.function(function, class, false)?.at(function.name.at))).collect()
    }

    pub(super) fn function(&mut self, function: &tree::Function, class: Option<&str>, is_closure: bool) -> Result<Op> {
        self.function_in(Frame::new(is_closure), function, class)
    }

    pub(super) fn function_in(&mut self, frame: Frame, function: &tree::Function, class: Option<&str>) -> Result<Op> {
        let enclosing = std::mem::replace(&mut self.frame, frame);
        self.outer.push(enclosing);
        self.open_block();
        let parameters = self.parameters(function)?;
        let statements = self.statements(&function.body)?;
        let frame = std::mem::replace(&mut self.frame, self.outer.pop().unwrap_or_default());

        let name = &function.name.name;
        let lowered = Function {
            name: name.clone(),
            full_name: class.map_or_else(|| name.clone(), |class| format!("{class}.{name}").into()),
            parameters,
            positional: function.positional,
            has_rest: function.rest.is_some(),
            has_keywords: function.keywords.is_some(),
            uses_this: frame.uses_this,
            body: Body { statements, slots: frame.slots },
            ending: function.body.last().map_or(Ending::Other, ending),
        };
        Ok(Op::Function(Arc::new(lowered), frame.captures))
    }

    fn parameters(&mut self, function: &tree::Function) -> Result<Vec<(Name, Option<Node>)>> {
        let named = function.parameters.iter().map(|(ident, _)| (ident, Role::Parameter));
        let all = named.chain(function.rest.iter().chain(&function.keywords).map(|ident| (ident, Role::Let)));
        let slots: Vec<_> = all.map(|(ident, role)| (ident, role, self.new_slot())).collect();
        // Defaults come first: as in Python, `fn f(width=width)` means the outer `width`.
        let parameter = |(ident, default): &(Ident, Option<Expr>)| {
            let default = match default {
                Some(default) if self.frame.is_nested_function => {
                    self.variable(&default_of(&ident.name)).map(|(kept, _)| Op::Variable(kept).at(default.at))
                }
                default => default.as_ref().map(|default| self.expression(default)).transpose()?,
            };
            Ok((ident.name.clone(), default))
        };
        let parameters = function.parameters.iter().map(parameter).collect();
        slots.into_iter().for_each(|(ident, role, slot)| self.bind_slot(&ident.name, role, slot));
        parameters
    }

    pub(super) fn class(
        &mut self,
        name: &Ident,
        base: Option<&Expr>,
        methods: &[tree::Function],
        attributes: &[(Ident, Expr)],
    ) -> Result<Op> {
        if !self.at_top_level() {
            return Err(Diagnostic::new(name.at, "a class can be defined only at the top level"));
        }
        let base = *self.or_none(base, name.at)?;
        self.class = Some(name.at);
        let methods = self.functions(methods.iter(), Some(&name.name))?;
        self.class = None;
        // As in Python, an attribute sees those before it, and a method does not.
        self.open_block();
        let (mut statements, mut variables) = (Vec::new(), Vec::new());
        for (Ident { name, at }, value) in attributes {
            let (value, slot) = (self.boxed(value)?, self.bind(name, Role::Let));
            statements.push(Op::Assign(Box::new(Target::Declare(slot)), value).at(*at));
            variables.push((name.clone(), Variable::Local(slot)));
        }
        let class = ClassDefinition { name: name.name.clone(), base, methods, attributes: variables };
        statements.push(Op::Class(Box::new(class)).at(name.at));
        let class = Op::Block(statements, self.close_block()).at(name.at);
        Ok(self.constant(name, class))
    }

    fn constant(&mut self, name: &Ident, value: Node) -> Op {
        Op::Assign(Box::new(self.declare_name(&name.name, Role::Constant)), Box::new(value))
    }

    pub(super) fn import(&mut self, path: &Expr, alias: Option<&Ident>) -> Result<Node> {
        match &path.kind {
            ExprKind::Str(path) => self.out.imports.push(path.clone()),
            _ => self.out.has_computed_options = true,
        }
        self.may_end_early = true;
        let load = Op::Import(self.boxed(path)?).at(path.at);
        Ok(match alias {
            Some(alias) => self.constant(alias, load).at(alias.at),
            None => load,
        })
    }

    pub(super) fn export(&mut self, variable: &Ident, alias: &Name) -> Result<()> {
        if !self.at_top_level() {
            return Err(Diagnostic::new(variable.at, "`export` works only at the top level"));
        }
        self.out.exports.push((variable.name.clone(), alias.clone()));
        Ok(())
    }
}

fn ending(last: &Stmt) -> Ending {
    match &last.kind {
        StmtKind::Expr(_) if !last.shows_value() => Ending::Effect,
        StmtKind::Expr(value) | StmtKind::Return(Some(value)) => Ending::Value(value.at),
        _ => Ending::Other,
    }
}
