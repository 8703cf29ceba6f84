//! A script as the runtime walks it: the syntax tree with every name resolved.

use std::ops::Range;
use std::sync::Arc;

pub(crate) use super::token::Piece;
use super::{BinaryOp, Name, UnaryOp};

/// The slot of `this` in every frame.
pub(crate) const THIS: usize = 0;

/// An expression or a statement. Each gives a value, which is None for most statements.
#[derive(Debug)]
pub(crate) struct Node {
    pub op: Op,
    /// The source offset that its errors point to.
    pub at: usize,
}

#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Op {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Char(char),
    /// By its position in [`Tables::texts`].
    Text(usize),
    Variable(Variable),
    Read(Box<Path>),
    List {
        items: Vec<Node>,
        is_tuple: bool,
    },
    /// Each key is a position in [`Tables::texts`].
    Map(Vec<(usize, Node)>),
    /// A list or tuple, in which the marked parts stand for their items.
    Spread {
        parts: Vec<(bool, Node)>,
        is_tuple: bool,
    },
    /// An entry without a key stands for the entries of its value.
    Dict(Vec<(Option<Node>, Node)>),
    /// A comprehension over the items of this value.
    Collect(Collection, Box<Node>, Box<Comprehension>),
    /// The same in a frame of its own, which has `slots` variables and shares `captures`.
    Generator {
        source: Box<Node>,
        code: Arc<Comprehension>,
        slots: usize,
        captures: Vec<Variable>,
    },
    Format(Vec<Piece<Node>>),
    Unary(UnaryOp, Box<Node>),
    /// `&&`, `||` and `??` may skip the second operand.
    Binary(BinaryOp, Box<[Node; 2]>),
    /// Whether any of the conditions holds.
    Any(Vec<Node>),
    IsNone(Variable),
    /// A list or map of its own with the variable's elements, or whatever else the variable holds.
    Copy(Variable),
    /// Start, stop and step.
    Slice(Box<[Node; 3]>),
    Ellipsis,

    Call(Box<Node>, Arguments),
    CallNamed(Box<NamedCall>),
    Method(Box<MethodCall>),
    /// `keys()` that is only searched or counted, or `keys()`, `values()` or `items()` whose first item alone is taken.
    Glance {
        call: Box<MethodCall>,
        only_first: bool,
    },
    /// The result of a call that is given to this global, `next`. The library gives arrays where Python has
    /// generators, and `next(model.parameters())` can safely take the first item of one that nothing else holds.
    Generated(usize, Box<Node>),
    /// Rhai's `Fn("name")`.
    FunctionNamed(Box<Node>),
    /// `super()` with this `self`, in a method of the class defined at this offset.
    Super(Variable, usize),

    /// Makes a function that shares these variables.
    Function(Arc<Function>, Vec<Variable>),
    /// Functions of one name, which differ in their number of parameters.
    Overloads(Vec<Node>),
    Class(Box<ClassDefinition>),
    Import(Box<Node>),

    /// The value comes before the target's indices.
    Assign(Box<Target>, Box<Node>),
    /// `path += operand` and its kin.
    Update(Box<Path>, BinaryOp, Box<Node>),
    /// Removes an attribute or an element: the owner and the last step.
    Delete(Box<(Path, Step)>),
    /// What a variable without a value holds.
    Absent,
    /// Fails if the variable, or else the top-level variable `global`, is absent.
    Require {
        variable: Option<Variable>,
        global: usize,
        name: Name,
    },

    /// Gives the value of its last statement, and then empties the slots of its variables.
    Block(Vec<Node>, Range<usize>),
    /// Each condition with its block, then the `else` block.
    If(Vec<(Node, Node)>, Option<Box<Node>>),
    While(Box<While>),
    For(Box<For>),
    With(Box<With>),
    Try(Box<Try>),
    /// The second runs however the first ends.
    Finally(Box<[Node; 2]>),
    Break(Box<Node>),
    Continue,
    Return(Box<Node>),
    Throw(Box<Node>),
    /// Prints a value that is not None, and keeps it as `_`.
    Echo(Box<Node>),
}

impl Op {
    pub fn at(self, at: usize) -> Node {
        Node { op: self, at }
    }
}

impl Node {
    /// Whether it neither calls nor assigns, and so changes no list.
    pub fn is_quiet(&self) -> bool {
        match &self.op {
            Op::None | Op::Bool(_) | Op::Int(_) | Op::Float(_) | Op::Char(_) | Op::Text(_) | Op::Variable(_) => true,
            Op::Read(path) => path.is_quiet && !matches!(path.root, Root::Temporary(_)),
            Op::Unary(_, operand) => operand.is_quiet(),
            Op::Binary(_, operands) => operands.iter().all(Self::is_quiet),
            Op::Slice(bounds) => bounds.iter().all(Self::is_quiet),
            Op::Ellipsis => true,
            _ => false,
        }
    }
}

/// What the code of one script refers to by position.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    pub texts: Vec<String>,
    pub globals: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variable {
    /// A slot of the running frame.
    Local(usize),
    /// One of the variables that the running closure shares.
    Captured(usize),
}

/// A name that is no variable of the running frame.
#[derive(Debug)]
pub(crate) struct Global {
    pub name: Name,
    /// Its position in [`Tables::globals`].
    pub index: usize,
    pub at: usize,
    /// A function means the top-level variable of this name.
    pub is_variable: bool,
    /// A variable of this name lived in a block that has ended.
    pub out_of_scope: bool,
    /// The variables in sight, if the name may be a misspelling of one.
    pub nearby: Vec<Name>,
}

/// A value reached through attributes and indices.
#[derive(Debug)]
pub(crate) struct Path {
    pub root: Root,
    /// Each step with its source offset.
    pub steps: Vec<(Step, usize)>,
    /// Every index [is quiet](Node::is_quiet).
    pub is_quiet: bool,
}

#[derive(Debug)]
pub(crate) enum Root {
    Variable { variable: Variable, name: Name, is_constant: bool },
    Global(Global),
    Temporary(Node),
}

#[derive(Debug)]
pub(crate) enum Step {
    Attribute(Name),
    /// `[a]`
    Index(Node),
    /// `[a, b]`
    Indices(Vec<Node>),
}

/// Where a value is put.
#[derive(Debug)]
pub(crate) enum Target {
    /// `_ = ...`
    Nothing,
    /// A new variable in this slot.
    Declare(usize),
    /// A new variable that outlasts the run, and that functions find as this global.
    TopLevel {
        slot: usize,
        global: usize,
    },
    /// A function, as this global.
    Function(usize),
    /// A constant, class or import, as this global. It ends a top-level variable of its name.
    Constant(usize),
    Variable(Variable),
    /// An attribute or an element: the owner, the last step and its offset.
    Part(Path, Step, usize),
    /// The value's items, and the offset for a wrong count.
    Unpack(Vec<Target>, usize),
    /// The same, where the target at `star` takes a list of the items that the others leave.
    Gather {
        targets: Vec<Target>,
        star: usize,
        at: usize,
    },
    /// A top-level variable that a function has declared `global`.
    Global(Global),
}

/// How one argument of a call is passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Argument {
    Positional,
    Keyword(Name),
    /// `*items`
    Spread,
    /// `**mapping`
    SpreadKeywords,
}

pub(crate) type Arguments = Vec<(Argument, Node)>;

/// Calls the variable if it is callable, or else the function of that name.
#[derive(Debug)]
pub(crate) struct NamedCall {
    pub variable: Option<Variable>,
    pub function: Global,
    pub arguments: Arguments,
}

#[derive(Debug)]
pub(crate) struct MethodCall {
    pub receiver: Path,
    pub name: Name,
    pub arguments: Arguments,
    /// It is written `name(receiver, ...)`, as Rhai allows, and no function of that name is known yet.
    pub as_function: Option<Global>,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: Name,
    /// `Class.method`, for reports.
    pub full_name: Name,
    /// Each with its default. Their slots follow [`THIS`], and those of `*rest` and `**keywords` follow them.
    pub parameters: Vec<(Name, Option<Node>)>,
    /// How many parameters may be given by position.
    pub positional: usize,
    pub has_rest: bool,
    pub has_keywords: bool,
    pub uses_this: bool,
    pub body: Body,
    pub ending: Ending,
}

/// The statements of a function or of the top level.
#[derive(Debug, Default)]
pub(crate) struct Body {
    pub statements: Vec<Node>,
    /// How many variables it has at most at one time.
    pub slots: usize,
}

/// What a function's last statement is, which matters when the function is a hook.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Ending {
    /// It is written for its effect, so Python would not have returned its value.
    Effect,
    /// It gives the value of the expression at this offset.
    Value(usize),
    Other,
}

#[derive(Debug)]
pub(crate) struct ClassDefinition {
    pub name: Name,
    pub base: Node,
    pub methods: Vec<Node>,
    pub attributes: Vec<(Name, Variable)>,
}

#[derive(Debug)]
pub(crate) struct While {
    pub condition: Node,
    /// The truth of the condition that ends the loop.
    pub until: bool,
    /// `do`
    pub runs_first: bool,
    pub body: Node,
}

#[derive(Debug)]
pub(crate) struct For {
    pub iterable: Node,
    pub target: Target,
    /// The slot of `counter` in `for (item, counter) in`.
    pub counter: Option<usize>,
    pub body: Node,
    /// The slots of the loop's variables.
    pub slots: Range<usize>,
}

#[derive(Debug)]
pub(crate) struct With {
    pub context: Node,
    /// The slot for what entering gives, which the body empties.
    pub alias: Option<usize>,
    pub body: Node,
}

#[derive(Debug)]
pub(crate) struct Try {
    pub body: Node,
    /// The slot for the error itself, which `throw;` throws again. The handler empties it.
    pub problem: usize,
    /// The slot for what the script sees of it.
    pub name: Option<usize>,
    pub handler: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Collection {
    List,
    Set,
    Dict,
    Generator,
}

#[derive(Debug)]
pub(crate) struct Comprehension {
    pub clauses: Vec<Clause>,
    /// For a dict, the pair of key and value.
    pub element: Node,
    pub slots: Range<usize>,
}

/// `for target in iterable if condition`
#[derive(Debug)]
pub(crate) struct Clause {
    /// The first clause's has been evaluated outside, so only its offset counts.
    pub iterable: Node,
    pub target: Target,
    pub conditions: Vec<Node>,
}
