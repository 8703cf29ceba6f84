//! The syntax tree.

use std::ops::Range;

use super::token::Piece;
use super::{Argument, BinaryOp, Collection, Name, UnaryOp};

/// A name and where it is written.
#[derive(Clone, Debug)]
pub(super) struct Ident {
    pub name: Name,
    pub at: usize,
}

#[derive(Debug)]
pub(super) struct Expr {
    pub kind: ExprKind,
    /// Where an error in this expression points: its operator, method name or first token.
    pub at: usize,
    pub parenthesized: bool,
    /// A `//` comment straight after the expression.
    pub comment: Option<Range<usize>>,
}

#[derive(Debug)]
pub(super) enum ExprKind {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Char(char),
    Str(String),
    Template(Vec<Piece<Block>>),
    Name(Name),
    /// `global::NAME`
    Global(Name),
    /// An array or a tuple.
    Array(Vec<Expr>),
    /// `*items` in an array, a tuple or an assignment's target.
    Starred(Box<Expr>),
    Map(Vec<(Ident, Expr)>),
    /// `{key: value}`. An entry without a key is `**other`.
    Dict(Vec<(Option<Expr>, Expr)>),
    Comprehension(Box<Comprehension>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    /// Start, stop and step; an absent one is `None`.
    Slice(Box<[Expr; 3]>),
    Ellipsis,
    Attribute(Box<Expr>, Name),
    /// `x[a]`, or with the flag `x[a, b]`.
    Index(Box<Expr>, Vec<Expr>, bool),
    Call(Box<Expr>, Vec<(Argument, Expr)>),
    /// `value?.rest`: the second expression reads the first through `Subject`, unless that is None.
    Optional(Box<[Expr; 2]>),
    Subject,
    Closure(Box<Function>),
    Block(Block),
    /// Each condition with its block, then the `else` block.
    If(Vec<(Expr, Block)>, Option<Block>),
    Switch(Box<Expr>, Vec<Arm>),
    While(Box<Expr>, Block),
    Do {
        body: Block,
        until: bool,
        condition: Box<Expr>,
    },
    For {
        pattern: Pattern,
        counter: Option<Ident>,
        iterable: Box<Expr>,
        body: Block,
    },
    With {
        context: Box<Expr>,
        alias: Option<Ident>,
        body: Block,
    },
}

impl ExprKind {
    pub fn at(self, at: usize) -> Expr {
        Expr { kind: self, at, parenthesized: false, comment: None }
    }
}

pub(super) type Block = Vec<Stmt>;

#[derive(Debug)]
pub(super) struct Stmt {
    pub kind: StmtKind,
    pub at: usize,
    pub has_semicolon: bool,
}

#[derive(Debug)]
pub(super) enum StmtKind {
    Expr(Expr),
    /// An expression whose value is printed.
    Echo(Expr),
    Let {
        pattern: Pattern,
        value: Expr,
        constant: bool,
        exported: bool,
    },
    Assign {
        target: Expr,
        op: Option<BinaryOp>,
        value: Expr,
    },
    Break(Option<Expr>),
    Continue,
    Return(Option<Expr>),
    Throw(Option<Expr>),
    Try {
        body: Block,
        name: Option<Ident>,
        handler: Option<Block>,
        /// `finally`
        cleanup: Option<Block>,
    },
    Delete(Vec<Expr>),
    /// `global a, b` or `nonlocal a, b`
    Outer {
        names: Vec<Ident>,
        is_global: bool,
    },
    Function {
        function: Function,
        private: bool,
    },
    Class {
        name: Ident,
        base: Option<Expr>,
        methods: Vec<Function>,
        attributes: Vec<(Ident, Expr)>,
    },
    Import {
        path: Expr,
        alias: Option<Ident>,
    },
    Export {
        variable: Ident,
        alias: Name,
    },
}

/// What `let` and `for` bind.
#[derive(Debug)]
pub(super) enum Pattern {
    Name(Ident),
    /// `*rest` in a tuple.
    Starred(Ident),
    Tuple(Vec<Pattern>),
}

/// `element for pattern in iterable if condition ...`
#[derive(Debug)]
pub(super) struct Comprehension {
    pub collection: Collection,
    /// For a dict, the pair of key and value.
    pub element: Expr,
    pub clauses: Vec<Clause>,
}

#[derive(Debug)]
pub(super) struct Clause {
    pub pattern: Pattern,
    pub iterable: Expr,
    pub conditions: Vec<Expr>,
}

#[derive(Debug)]
pub(super) struct Function {
    pub name: Ident,
    pub parameters: Vec<(Ident, Option<Expr>)>,
    /// `*rest`
    pub rest: Option<Ident>,
    /// `**keywords`
    pub keywords: Option<Ident>,
    /// How many parameters come before `*`.
    pub positional: usize,
    pub body: Block,
}

/// One case of a `switch`.
#[derive(Debug)]
pub(super) struct Arm {
    /// Alternatives, each a literal or a range; empty for `_`.
    pub cases: Vec<Expr>,
    pub guard: Option<Expr>,
    pub body: Block,
}

impl Pattern {
    /// The names bound, left to right.
    pub fn names(&self) -> Vec<&Ident> {
        match self {
            Self::Name(name) | Self::Starred(name) => vec![name],
            Self::Tuple(parts) => parts.iter().flat_map(Self::names).collect(),
        }
    }
}

impl Expr {
    pub fn is_name(&self, wanted: &str) -> bool {
        matches!(&self.kind, ExprKind::Name(name) if **name == *wanted)
    }

    /// The variables that it names as the target of an assignment.
    pub fn assigned_names(&self) -> Vec<&Name> {
        match &self.kind {
            ExprKind::Name(name) if !matches!(&**name, "_" | "this") => vec![name],
            ExprKind::Starred(rest) => rest.assigned_names(),
            ExprKind::Array(parts) => parts.iter().flat_map(Self::assigned_names).collect(),
            _ => Vec::new(),
        }
    }

    /// The operator at the top of the expression, unless parentheses enclose it.
    pub fn bare_operator(&self) -> Option<BinaryOp> {
        match self.kind {
            ExprKind::Binary(op, _) if !self.parenthesized => Some(op),
            _ => None,
        }
    }
}

impl Stmt {
    /// Whether the statement is written for its value rather than its effect.
    pub fn shows_value(&self) -> bool {
        let shows = |block: &Block| block.last().is_some_and(Stmt::shows_value);
        let StmtKind::Expr(expr) = &self.kind else { return false };
        !self.has_semicolon
            && match &expr.kind {
                ExprKind::Block(body) | ExprKind::With { body, .. } => shows(body),
                ExprKind::If(branches, otherwise) => branches.iter().map(|(_, body)| body).chain(otherwise).any(shows),
                _ => true,
            }
    }
}
