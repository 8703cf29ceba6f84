//! Turns a pickle into its nodes. Nothing is called, and nothing here recurses.

use std::collections::HashMap;
use std::io::{BufRead, Read, Take};
use std::str::FromStr;
use std::sync::Arc;

use num_bigint::BigInt;

use super::globals::Name;
use super::graph::{Call, Id, MAX_PICKLE_BYTES, Node, Pickle, Sequence, malformed};
use super::opcodes::*;
use super::text;
use crate::base::{Result, bail, ensure, error};
use crate::io::checkpoint::arrays::MAX_VALUES;
use crate::io::checkpoint::objects::MOST_DIGITS;
use crate::io::files::{damaged, read_at_most, read_failed};

const LONGEST_NAME: usize = 1000;

struct Parser<'a> {
    input: Take<&'a mut dyn BufRead>,
    nodes: Vec<Node>,
    stack: Vec<Id>,
    /// The height of the stack at each open mark.
    marks: Vec<usize>,
    memo: HashMap<u64, Id>,
    /// A name is a copy of strings that the pickle need spell only once.
    name_bytes: u64,
}

impl Pickle {
    /// Reads up to the pickle's last byte, and no further.
    pub(in crate::io::checkpoint) fn parse(input: &mut dyn BufRead) -> Result<Arc<Self>> {
        let (input, (nodes, stack, marks, memo)) = (input.take(MAX_PICKLE_BYTES), Default::default());
        let mut parser = Parser { input, nodes, stack, marks, memo, name_bytes: 0 };
        let root = parser.run();
        let left = parser.input.limit();
        ensure!(left > 0, Io, "has more than {MAX_PICKLE_BYTES} bytes besides its tensors, which is the limit");
        Ok(Arc::new(Self { root: root?, nodes: parser.nodes, size: MAX_PICKLE_BYTES - left, kept: Default::default() }))
    }
}

fn integer(value: BigInt) -> Node {
    i64::try_from(&value).map_or_else(|_| Node::BigInt(value.into()), Node::Int)
}

fn number<T: FromStr>(digits: &str) -> Result<T> {
    ensure!(digits.len() <= MOST_DIGITS, Io, "has a number of more than {MOST_DIGITS} digits, which is the limit");
    digits.parse().map_err(|_| malformed())
}

/// Python 2 had one type for text and bytes.
fn text_or_bytes(bytes: Vec<u8>) -> Node {
    String::from_utf8(bytes).map_or_else(|problem| Node::Bytes(problem.into_bytes()), Node::Str)
}

impl Parser<'_> {
    fn run(&mut self) -> Result<Id> {
        loop {
            match self.unsigned(1)? as u8 {
                STOP => return self.pop(),
                opcode => self.step(opcode)?,
            }
            let held = self.nodes.len().max(self.stack.len()).max(self.marks.len()).max(self.memo.len());
            ensure!(held <= MAX_VALUES, Io, "holds more than {MAX_VALUES} values besides its tensors' elements");
        }
    }

    fn step(&mut self, opcode: u8) -> Result<()> {
        match opcode {
            PROTO => _ = self.unsigned(1)?,
            FRAME => _ = self.unsigned(8)?,
            MARK => self.marks.push(self.stack.len()),
            POP if self.marks.last() != Some(&self.stack.len()) => _ = self.pop()?,
            POP | POP_MARK => _ = self.pop_to_mark()?,
            DUP => self.stack.push(self.top()?),
            PUT | BINPUT | LONG_BINPUT | MEMOIZE => {
                let slot = self.operand(opcode)?;
                self.memo.insert(slot, self.top()?);
            }
            GET | BINGET | LONG_BINGET => {
                let slot = self.operand(opcode)?;
                self.stack.push(*self.memo.get(&slot).ok_or_else(malformed)?);
            }
            APPEND | APPENDS | ADDITEMS | SETITEM | SETITEMS | BUILD => self.fill(opcode)?,
            BINPERSID | PERSID => {
                let tuple = if opcode == PERSID { self.printed_tuple() } else { self.pop() }?;
                let id = self.persistent(tuple)?;
                self.stack.push(id);
            }
            _ => {
                let node = self.node(opcode)?;
                let id = self.add(node)?;
                self.stack.push(id);
            }
        }
        Ok(())
    }

    /// Puts what is on the stack into the value below it.
    fn fill(&mut self, opcode: u8) -> Result<()> {
        let parts = match opcode {
            APPEND | BUILD => self.pop_many(1)?,
            SETITEM => self.pop_many(2)?,
            _ => self.pop_to_mark()?,
        };
        let (container, are_pairs) = (self.top()?, parts.len() % 2 == 0);
        match (&mut self.nodes[container], opcode) {
            (Node::Dict(held), SETITEM | SETITEMS) if are_pairs => held.extend(parts),
            (Node::Call(call), SETITEM | SETITEMS) if are_pairs => call.entries.extend(parts),
            (Node::Sequence(Sequence::List | Sequence::Set, held), APPEND | APPENDS | ADDITEMS) => held.extend(parts),
            (Node::Call(call), APPEND | APPENDS | ADDITEMS) => call.items.extend(parts),
            (Node::Call(call), BUILD) => call.state = parts.first().copied(),
            _ => return Err(malformed()),
        }
        Ok(())
    }

    fn node(&mut self, opcode: u8) -> Result<Node> {
        Ok(match opcode {
            NONE => Node::None,
            NEWTRUE | NEWFALSE => Node::Bool(opcode == NEWTRUE),
            BININT1 => Node::Int(self.unsigned(1)? as i64),
            BININT2 => Node::Int(self.unsigned(2)? as i64),
            BININT => Node::Int((self.unsigned(4)? as i32).into()),
            LONG1 | LONG4 => integer(BigInt::from_signed_bytes_le(&self.counted(opcode)?)),
            INT | LONG => match self.word()?.as_str() {
                truth @ ("00" | "01") => Node::Bool(truth == "01"),
                digits => integer(number(digits.trim_end_matches('L'))?),
            },
            BINFLOAT => Node::Float(f64::from_bits(self.unsigned(8)?.swap_bytes())),
            FLOAT => Node::Float(number(&self.word()?)?),
            SHORT_BINUNICODE | BINUNICODE | BINUNICODE8 => {
                Node::Str(text::from_utf_8(self.counted(opcode)?).ok_or_else(|| damaged!("a string is not UTF-8"))?)
            }
            UNICODE => Node::Str(text::unescaped(&self.line()?).ok_or_else(malformed)?),
            SHORT_BINSTRING | BINSTRING => text_or_bytes(self.counted(opcode)?),
            STRING => text_or_bytes(text::unquoted(&self.line()?).ok_or_else(malformed)?),
            SHORT_BINBYTES | BINBYTES | BINBYTES8 => Node::Bytes(self.counted(opcode)?),
            BYTEARRAY8 => Node::ByteArray(self.counted(opcode)?),
            EMPTY_LIST => Node::Sequence(Sequence::List, Vec::new()),
            EMPTY_TUPLE => Node::Sequence(Sequence::Tuple, Vec::new()),
            EMPTY_SET => Node::Sequence(Sequence::Set, Vec::new()),
            LIST => Node::Sequence(Sequence::List, self.pop_to_mark()?),
            TUPLE => Node::Sequence(Sequence::Tuple, self.pop_to_mark()?),
            TUPLE1..=TUPLE3 => Node::Sequence(Sequence::Tuple, self.pop_many(usize::from(opcode - TUPLE1) + 1)?),
            FROZENSET => Node::Sequence(Sequence::FrozenSet, self.pop_to_mark()?),
            EMPTY_DICT => Node::Dict(Vec::new()),
            DICT => Node::Dict(Some(self.pop_to_mark()?).filter(|parts| parts.len() % 2 == 0).ok_or_else(malformed)?),
            GLOBAL => self.spelled_global()?,
            STACK_GLOBAL => {
                let (name, module) = (self.pop()?, self.pop()?);
                let (Node::Str(module), Node::Str(name)) = (&self.nodes[module], &self.nodes[name]) else {
                    return Err(malformed());
                };
                self.global(module.clone(), name.clone())?
            }
            REDUCE | NEWOBJ | NEWOBJ_EX => {
                let keywords = (opcode == NEWOBJ_EX).then(|| self.pop()).transpose()?;
                let (arguments, callee) = (self.pop()?, self.pop()?);
                Node::Call(Call { opcode, callee, arguments, keywords, ..Call::default() }.into())
            }
            INST | OBJ => self.instance(opcode)?,
            _ => bail!(Io, "is damaged, or holds more than plain data: its pickle has the instruction {opcode:#04x}"),
        })
    }

    fn spelled_global(&mut self) -> Result<Node> {
        let (module, name) = (self.word()?, self.word()?);
        self.global(module, name)
    }

    fn global(&mut self, module: String, name: String) -> Result<Node> {
        let length = module.len() + name.len();
        self.name_bytes += length as u64;
        let fits = length <= LONGEST_NAME && self.name_bytes <= MAX_PICKLE_BYTES;
        fits.then(|| Node::Global(Name::new(module, name).into())).ok_or_else(malformed)
    }

    /// One of Python 2's classes of the old style.
    fn instance(&mut self, opcode: u8) -> Result<Node> {
        let mut parts = self.pop_to_mark()?;
        let callee = match opcode {
            INST => self.spelled_global().and_then(|class| self.add(class))?,
            _ if parts.is_empty() => return Err(malformed()),
            _ => parts.remove(0),
        };
        let arguments = self.add(Node::Sequence(Sequence::Tuple, parts))?;
        Ok(Node::Call(Call { opcode: NEWOBJ, callee, arguments, ..Call::default() }.into()))
    }

    /// A storage, or in the format before zip also a module's class: `("module", class, file, source)`.
    fn persistent(&mut self, tuple: Id) -> Result<Id> {
        if let Node::Sequence(_, parts) = &self.nodes[tuple]
            && let [kind, class, ..] = parts[..]
            && matches!(&self.nodes[kind], Node::Str(kind) if kind == "module")
        {
            return Ok(class);
        }
        self.add(Node::Persistent(tuple))
    }

    /// Protocol 0 has the tuple as Python prints it: `('storage', <class 'torch.FloatStorage'>, '0', 'cpu', 2)`.
    fn printed_tuple(&mut self) -> Result<Id> {
        let (line, mut parts) = (self.word()?, Vec::new());
        let needed = if line.starts_with("('module'") { 2 } else { 6 };
        for part in line.trim_matches(['(', ')']).split(", ").take(needed) {
            let node = match (part.strip_prefix("<class '"), part.strip_prefix('\'')) {
                (Some(class), _) => {
                    let (module, name) = class.trim_end_matches("'>").rsplit_once('.').ok_or_else(malformed)?;
                    self.global(module.into(), name.into())?
                }
                (_, Some(text)) => Node::Str(text.trim_end_matches('\'').into()),
                _ if part == "None" => Node::None,
                _ => Node::Int(number(part)?),
            };
            parts.push(self.add(node)?);
        }
        self.add(Node::Sequence(Sequence::Tuple, parts))
    }

    fn add(&mut self, node: Node) -> Result<Id> {
        self.nodes.try_reserve(1).map_err(|_| error!(OutOfMemory, "its values do not fit in memory"))?;
        self.nodes.push(node);
        Ok(self.nodes.len() - 1)
    }

    fn unsigned(&mut self, length: usize) -> Result<u64> {
        let mut bytes = [0; 8];
        self.input.read_exact(&mut bytes[..length]).map_err(read_failed)?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// The slot or the length that follows an instruction.
    fn operand(&mut self, opcode: u8) -> Result<u64> {
        match opcode {
            MEMOIZE => Ok(self.memo.len() as u64),
            PUT | GET => number(&self.word()?),
            BINPUT | BINGET | LONG1 | SHORT_BINUNICODE | SHORT_BINSTRING | SHORT_BINBYTES => self.unsigned(1),
            BINUNICODE8 | BINBYTES8 | BYTEARRAY8 => self.unsigned(8),
            _ => self.unsigned(4),
        }
    }

    fn counted(&mut self, opcode: u8) -> Result<Vec<u8>> {
        let length = self.operand(opcode)?;
        let bytes = read_at_most(&mut self.input, length)?;
        ensure!(bytes.len() as u64 == length, Io, "is cut short: it ends inside a string");
        Ok(bytes)
    }

    fn line(&mut self) -> Result<Vec<u8>> {
        let mut line = Vec::new();
        self.input.read_until(b'\n', &mut line).map_err(read_failed)?;
        ensure!(line.pop() == Some(b'\n'), Io, "is cut short or damaged inside a name");
        Ok(line)
    }

    fn word(&mut self) -> Result<String> {
        String::from_utf8(self.line()?).map_err(|_| malformed())
    }

    fn top(&self) -> Result<Id> {
        self.stack.last().copied().ok_or_else(malformed)
    }

    fn pop(&mut self) -> Result<Id> {
        self.stack.pop().ok_or_else(malformed)
    }

    fn pop_many(&mut self, count: usize) -> Result<Vec<Id>> {
        Ok(self.stack.split_off(self.stack.len().checked_sub(count).ok_or_else(malformed)?))
    }

    fn pop_to_mark(&mut self) -> Result<Vec<Id>> {
        let count = self.marks.pop().and_then(|mark| self.stack.len().checked_sub(mark));
        self.pop_many(count.ok_or_else(malformed)?)
    }
}
