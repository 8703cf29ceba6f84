//! Functions, closures, classes, imports and exports.

use super::Parser;
use crate::syntax::tree::{Expr, ExprKind, Function, Ident, StmtKind};
use crate::syntax::{Diagnostic, Result};

impl Parser<'_> {
    /// Parses a definition if one starts here.
    pub(super) fn definition(&mut self) -> Result<Option<StmtKind>> {
        let private = self.peek_at(1).is("fn") && self.eat("private");
        Ok(Some(if self.sees("fn") {
            StmtKind::Function { function: self.function()?, private }
        } else if self.sees("class") && self.peek_at(1).is_word() && !self.peek_at(1).is("in") {
            self.class()?
        } else if self.eat("import") {
            self.import()?
        } else if self.eat("export") {
            self.export()?
        } else {
            return Ok(None);
        }))
    }

    fn function(&mut self) -> Result<Function> {
        self.refuse_python_statement()?;
        self.expect("fn")?;
        let name = self.ident()?;
        self.expect("(")?;
        let mut function = self.parameters(name, ")")?;
        function.body = self.block()?;
        Ok(function)
    }

    pub(super) fn closure(&mut self) -> Result<Expr> {
        let at = self.peek().at;
        let name = Ident { name: "<closure>".into(), at };
        let has_parameters = self.sees("|");
        self.advance();
        let mut function = if has_parameters { self.parameters(name, "|")? } else { without_parameters(name) };
        function.body = self.embedded_statement()?;
        Ok(ExprKind::Closure(Box::new(function)).at(at))
    }

    fn parameters(&mut self, name: Ident, close: &str) -> Result<Function> {
        let mut function = without_parameters(name);
        let mut names: Vec<Ident> = Vec::new();
        let mut starred = false;
        self.list(close, |parser| {
            if function.keywords.is_some() {
                return Err(parser.unexpected("no more parameters after `**`"));
            }
            let gathers_keywords = parser.eat("**");
            let gathers_rest = !gathers_keywords && !starred && parser.eat("*");
            starred |= gathers_rest;
            if gathers_rest && parser.sees(",") {
                return Ok(());
            }
            let name = parser.ident()?;
            if &*name.name != "_" && names.iter().any(|earlier| earlier.name == name.name) {
                return Err(Diagnostic::new(name.at, format!("there are two parameters named `{}`", name.name)));
            }
            names.push(name.clone());
            if gathers_keywords {
                function.keywords = Some(name);
            } else if gathers_rest {
                function.rest = Some(name);
            } else {
                let default = if close == ")" && parser.eat("=") { Some(parser.expression()?) } else { None };
                if !starred && default.is_none() && function.parameters.iter().any(|(_, default)| default.is_some()) {
                    let message = format!("`{}` needs a default, because a parameter before it has one", name.name);
                    return Err(Diagnostic::new(name.at, message));
                }
                function.parameters.push((name, default));
                function.positional += usize::from(!starred);
            }
            Ok(())
        })?;
        Ok(function)
    }

    fn class(&mut self) -> Result<StmtKind> {
        self.advance();
        let name = self.ident()?;
        let mut bases = if self.eat("(") { self.list(")", Self::expression)?.0 } else { Vec::new() };
        if let Some(second) = bases.get(1) {
            return Err(Diagnostic::new(second.at, "a class can have only one base"));
        }
        self.expect("{")?;
        let (mut methods, mut attributes) = (Vec::new(), Vec::new());
        while !self.eat("}") {
            if self.eat("let") || self.eat("const") || self.peek_at(1).is("=") {
                let name = self.ident()?;
                self.expect("=")?;
                attributes.push((name, self.expression_list()?));
                if !self.sees("}") {
                    self.expect(";")?;
                }
            } else {
                methods.push(self.function()?);
            }
            while self.eat(";") {}
        }
        Ok(StmtKind::Class { name, base: bases.pop(), methods, attributes })
    }

    fn import(&mut self) -> Result<StmtKind> {
        let path = self.expression()?;
        let mut alias = None;
        if self.eat("as") {
            self.imports.push(self.peek().text.into());
            alias = Some(self.ident()?);
        }
        Ok(StmtKind::Import { path, alias })
    }

    fn export(&mut self) -> Result<StmtKind> {
        if self.sees_any(&["let", "const"]) {
            return self.declaration(true);
        }
        let variable = self.ident()?;
        let alias = if self.eat("as") { self.ident()?.name } else { variable.name.clone() };
        Ok(StmtKind::Export { variable, alias })
    }
}

fn without_parameters(name: Ident) -> Function {
    Function { name, parameters: Vec::new(), rest: None, keywords: None, positional: 0, body: Vec::new() }
}
