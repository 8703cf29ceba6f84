//! Rows whose bodies take a script's own values, where those of core's `family!` take copies.

use std::fmt;

use mindtorch::internal::{Literal, Parameter, Signature};
use mindtorch::{Object, ObjectType, Value};
use smallvec::SmallVec;

use super::{Args, Dynamic, Result, Text, from_value, to_index, to_number, to_text, truth};
use crate::fault::{Fault, counted, fail, fault, suggestion};
use crate::syntax::Name;

/// A builtin. Its signature gives its keywords, its `help` and its line in the reference.
pub(crate) struct RowWith<Body> {
    pub signature: Signature,
    pub body: Body,
}

/// A function, or a method of a `C`.
pub(crate) type Row<C> = RowWith<fn(&C, &mut Binder<'_>) -> Result>;

impl<Body> RowWith<Body> {
    pub fn find(rows: &'static [Self], name: &str) -> Option<&'static Self> {
        rows.iter().find(|row| row.signature.names.contains(&name))
    }

    pub fn signatures(rows: &'static [Self]) -> impl Iterator<Item = &'static Signature> {
        rows.iter().map(|row| &row.signature)
    }

    /// What the body takes its arguments from.
    #[inline]
    pub fn binder<'a>(&'static self, args: &'a mut Args) -> Binder<'a> {
        Binder { signature: &self.signature, args, next: 0, used: 0 }
    }
}

impl<C> Row<C> {
    #[inline]
    pub fn call(&'static self, context: &C, args: &mut Args) -> Result {
        (self.body)(context, &mut self.binder(args))
    }
}

/// Declares `ROWS` and their `NAMES`, in the grammar of `family!`. The first line names what every body can use: the
/// host, or a method's receiver, which may be `&mut`. A `get` is a property.
///
/// ```text
/// builtins! {
///     text: Text;
///
///     /// Pads with zeros.
///     /// >>> "7".zfill(3)
///     [str] fn zfill(width: i64) => ...;
/// }
/// ```
macro_rules! builtins {
    ($context:ident: &mut $receiver:ty; $($rows:tt)*) => {
        $crate::values::builtins!(@rows $context: &mut $receiver; $($rows)*);
    };
    ($context:ident: $context_type:ty; $($rows:tt)*) => {
        $crate::values::builtins!(@rows $context: &$context_type; $($rows)*);
    };
    (
        @rows $context:ident: $context_type:ty;
        $(
            $(#[doc = $comment:expr])*
            [$($owner:tt),+] $kind:ident $name:ident $(| $alias:ident)* (
                $($parameter:ident: $type:ty $(= $default:expr)?),* $(,)?
                $(; $($keyword:ident: $keyword_type:ty $(= $keyword_default:expr)?),* $(,)?)?
            ) => $body:expr;
        )*
    ) => {
        #[allow(dead_code, reason = "only types list their methods")]
        pub(crate) const NAMES: &[&str] = &[$(stringify!($name) $(, stringify!($alias))*),*];

        pub(crate) static ROWS: &[$crate::values::RowWith<
            fn($context_type, &mut $crate::values::rows::Binder<'_>) -> $crate::values::Result,
        >] = &[$($crate::values::RowWith {
            signature: mindtorch::internal::Signature {
                owners: &[$(mindtorch::__family_part!(owner $owner)),+],
                names: &[stringify!($name) $(, stringify!($alias))*],
                kind: mindtorch::__family_part!(kind $kind),
                parameters: &[
                    $($crate::values::builtins!(@parameter $parameter, $type, false $(, $default)?),)*
                    $($($crate::values::builtins!(@parameter $keyword, $keyword_type, true $(, $keyword_default)?),)*)?
                ],
                comment: &[$($comment),*],
                body: $crate::values::rows::only_for_scripts,
            },
            body: |$context, binder| {
                let _ = $context;
                $(let $parameter: $type = $crate::values::rows::Argument::take(binder)?;)*
                $($(let $keyword: $keyword_type = $crate::values::rows::Argument::take(binder)?;)*)?
                binder.finish()?;
                $crate::values::rows::Outcome::into_result($body)
            },
        }),*];
    };
    (@parameter $name:ident, $type:ty, $keyword_only:literal $(, $default:expr)?) => {
        mindtorch::internal::Parameter {
            name: match <$type as $crate::values::rows::Argument>::TAKES_KEYWORDS {
                true => concat!("*", stringify!($name)),
                false => mindtorch::internal::without_raw_prefix(stringify!($name)),
            },
            default: mindtorch::__family_part!(default $($default)?),
            expected: String::new,
            variadic: <$type as $crate::values::rows::Argument>::VARIADIC,
            keyword_only: $keyword_only,
        }
    };
}

pub(crate) use builtins;

pub(crate) fn only_for_scripts(_: &mut mindtorch::internal::Binder<'_>) -> mindtorch::Result<Value> {
    Err(fault!("only a script can call this function").into())
}

/// Hands a row its arguments, one parameter at a time.
pub(crate) struct Binder<'a> {
    signature: &'static Signature,
    args: &'a mut Args,
    next: usize,
    /// How many positional arguments have been taken.
    used: usize,
}

impl Binder<'_> {
    fn function(&self) -> &'static str {
        self.signature.name()
    }

    /// The next parameter, and its argument if it was given one.
    #[inline]
    fn advance(&mut self) -> Result<(&'static Parameter, Option<Dynamic>)> {
        let parameter = &self.signature.parameters[self.next];
        self.next += 1;
        let by_position =
            self.args.positional.get_mut(self.used).filter(|_| !parameter.keyword_only).map(Dynamic::take);
        self.used += usize::from(by_position.is_some());
        Ok(match (self.args.keywords.iter().position(|(keyword, _)| **keyword == *parameter.name), by_position) {
            (None, given) => (parameter, given),
            (Some(found), None) => (parameter, Some(self.args.keywords.remove(found).1)),
            (Some(_), Some(_)) => fail!("{}() was given `{}` twice", self.function(), parameter.name),
        })
    }

    /// The next argument or its default, for which None also stands.
    #[inline]
    fn value(&mut self) -> Result {
        match self.advance()? {
            (Parameter { default: Some(default), .. }, None | Some(Dynamic::None)) => Ok(from_value(default())),
            (_, Some(given)) => Ok(given),
            (parameter, None) => Err(self.missing(parameter)),
        }
    }

    #[cold]
    fn missing(&self, parameter: &Parameter) -> Fault {
        self.unknown_keyword()
            .unwrap_or_else(|| fault!("{}() needs the argument `{}`", self.function(), parameter.name))
    }

    fn converted<T>(&self, value: &Dynamic, convert: impl FnOnce(&Dynamic, &str) -> Result<T>) -> Result<T> {
        convert(value, self.signature.parameters[self.next - 1].name)
            .map_err(|cause| fault!("{}(): {cause}", self.function()))
    }

    fn unknown_keyword(&self) -> Option<Fault> {
        let names = || self.signature.parameters.iter().filter(|known| !known.variadic).map(|known| known.name);
        let (keyword, _) = self.args.keywords.iter().find(|(keyword, _)| !names().any(|name| *name == **keyword))?;
        Some(fault!("{}() has no parameter `{keyword}`{}", self.function(), suggestion(keyword, names())))
    }

    /// Refuses the arguments that no parameter took.
    #[inline]
    pub fn finish(&self) -> Result<()> {
        if self.args.keywords.is_empty() && self.used == self.args.positional.len() {
            Ok(())
        } else {
            Err(self.surplus())
        }
    }

    #[cold]
    fn surplus(&self) -> Fault {
        let (most, given) = (counted(self.used, "positional argument"), self.args.positional.len());
        self.unknown_keyword()
            .unwrap_or_else(|| fault!("{}() takes at most {most}, but was given {given}", self.function()))
    }
}

/// A type that a row's parameter can have.
pub(crate) trait Argument: Sized {
    const VARIADIC: bool = false;
    const TAKES_KEYWORDS: bool = false;

    fn take(binder: &mut Binder<'_>) -> Result<Self>;
}

macro_rules! arguments {
    ($($type:ty => $convert:expr,)+) => {$(
        impl Argument for $type {
            #[inline]
            fn take(binder: &mut Binder<'_>) -> Result<Self> {
                binder.value().and_then(|value| binder.converted(&value, $convert))
            }
        }

        impl Argument for Option<$type> {
            fn take(binder: &mut Binder<'_>) -> Result<Self> {
                <Option<Dynamic> as Argument>::take(binder)?.map(|value| binder.converted(&value, $convert)).transpose()
            }
        }
    )+};
}

arguments! {
    i64 => to_index,
    f64 => |value, name| Ok(to_number(value, name)?.to_f64()),
    bool => |value, _| truth(value),
    Text => to_text,
}

impl Argument for Dynamic {
    #[inline]
    fn take(binder: &mut Binder<'_>) -> Result {
        binder.value()
    }
}

impl Argument for Option<Dynamic> {
    #[inline]
    fn take(binder: &mut Binder<'_>) -> Result<Self> {
        Ok(binder.advance()?.1.filter(|value| !value.is_unit()))
    }
}

/// An argument for which None is a value like any other. Its default is [`Absent`].
pub(crate) struct Given(pub Option<Dynamic>);

impl Argument for Given {
    fn take(binder: &mut Binder<'_>) -> Result<Self> {
        Ok(Self(binder.advance()?.1))
    }
}

/// It shows as `...`.
pub(crate) struct Absent;

impl ObjectType for Absent {
    fn type_name(&self) -> &'static str {
        "ellipsis"
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("...")
    }
}

impl Literal for Absent {
    fn into_value(self) -> Value {
        Object::new(self).into()
    }
}

/// `*args`
pub(crate) struct Rest(pub SmallVec<[Dynamic; 4]>);

impl Argument for Rest {
    const VARIADIC: bool = true;

    fn take(binder: &mut Binder<'_>) -> Result<Self> {
        binder.next += 1;
        Ok(Self(binder.args.positional.drain(binder.used..).collect()))
    }
}

/// `**kwargs`, which comes last.
pub(crate) struct Keywords(pub Vec<(Name, Dynamic)>);

impl Keywords {
    pub fn entries(self) -> impl Iterator<Item = (Dynamic, Dynamic)> {
        self.0.into_iter().map(|(name, value)| ((&*name).into(), value))
    }
}

impl Argument for Keywords {
    const VARIADIC: bool = true;
    const TAKES_KEYWORDS: bool = true;

    fn take(binder: &mut Binder<'_>) -> Result<Self> {
        binder.next += 1;
        Ok(Self(std::mem::take(&mut binder.args.keywords)))
    }
}

/// What a row's body may give.
pub(crate) trait Outcome {
    fn into_result(self) -> Result;
}

impl<T: Into<Dynamic>> Outcome for T {
    #[inline]
    fn into_result(self) -> Result {
        Ok(self.into())
    }
}

impl<T: Into<Dynamic>> Outcome for Result<T> {
    #[inline]
    fn into_result(self) -> Result {
        self.map(Into::into)
    }
}
