//! The macro that declares a file's kernel slots and signature rows.

/// Declares `FAMILY`: the file's ops, each with its name and kernel slots, and its rows.
///
/// ```text
/// family! {
///     ops: [Sum = "sum"];
///
///     /// Adds up elements.
///     /// >>> torch.ones(2, 3).sum(1)
///     [torch, Tensor] fn sum(input: Tensor, keepdim: bool = false; dtype: Option<DType> = None) => ...;
/// }
/// ```
///
/// Owners are `torch`, `F`, `nn`, `optim`, `special`, `linalg`, a type's name, or any namespace in quotes. A row is an
/// `fn`, a `get` or a `set`; aliases follow its name after `|`. Parameters after `;` are keyword-only, and one of type
/// `Many<_>` is variadic. A last `kwargs: Dict` after `;` gets all other keywords. The body gives anything that
/// converts into a `Value`, or a `Result` of that, and may use `?`.
///
/// Without the `script` feature the rows are left out.
#[doc(hidden)]
#[macro_export]
macro_rules! __family {
    (
        $(ops: [$($op:ty = $op_name:expr),* $(,)?];)?
        $(
            $(#[doc = $comment:expr])*
            [$($owner:tt),+] $kind:ident $name:ident $(| $alias:ident)* (
                $($parameter:ident: $type:ty $(= $default:expr)?),* $(,)?
                $(; $($keyword:ident: $keyword_type:ty $(= $keyword_default:expr)?),* $(,)?)?
            ) => $body:expr;
        )*
    ) => {
        $($crate::__kernel_slots!($($op = $op_name),*);)?

        /// The ops and signature rows of this file.
        pub static FAMILY: $crate::internal::Family = $crate::internal::Family {
            file: file!(),
            ops: &[$($($crate::internal::OpEntry::of::<$op>()),*)?],
            rows: $crate::__if_scripted!(&[$($crate::internal::Signature {
                owners: &[$($crate::__family_part!(owner $owner)),+],
                names: &[stringify!($name) $(, stringify!($alias))*],
                kind: $crate::__family_part!(kind $kind),
                parameters: &[
                    $($crate::__family_part!(parameter $parameter, $type, false $(, $default)?),)*
                    $($($crate::__family_part!(parameter $keyword, $keyword_type, true $(, $keyword_default)?),)*)?
                ],
                comment: &[$($comment),*],
                // Arguments keep PyTorch's spelling, such as `T_max`.
                #[allow(non_snake_case)]
                body: |_binder| {
                    $(let Some($parameter) = _binder.take::<$type>() else { return Ok($crate::Value::None) };)*
                    $($(let Some($keyword) = _binder.take::<$keyword_type>() else { return Ok($crate::Value::None) };)*)?
                    $crate::internal::Returned::into_result($body)
                },
            }),*]),
        };
    };
}

// Two definitions, because a `cfg` inside the macro would ask for the feature of the crate that uses it.
#[cfg(feature = "script")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_scripted {
    ($rows:expr) => {
        $rows
    };
}

#[cfg(not(feature = "script"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_scripted {
    ($rows:expr) => {
        &[]
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __family_part {
    (owner F) => { "torch.nn.functional" };
    (owner nn) => { "torch.nn" };
    (owner special) => { "torch.special" };
    (owner linalg) => { "torch.linalg" };
    (owner fft) => { "torch.fft" };
    (owner optim) => { "torch.optim" };
    (owner $name:ident) => { stringify!($name) };
    (owner $path:literal) => { $path };
    (kind fn) => { $crate::internal::Kind::Function };
    (kind get) => { $crate::internal::Kind::Getter };
    (kind set) => { $crate::internal::Kind::Setter };
    (default) => { None };
    (default $default:expr) => { Some(|| $crate::internal::Literal::into_value($default)) };
    (parameter $name:ident, $type:ty, $keyword_only:literal $(, $default:expr)?) => {
        $crate::internal::Parameter {
            name: $crate::internal::without_raw_prefix(stringify!($name)),
            default: $crate::__family_part!(default $($default)?),
            expected: <$type as $crate::internal::FromValue>::expected,
            variadic: <$type as $crate::internal::FromValue>::VARIADIC,
            keyword_only: $keyword_only,
        }
    };
}

pub use __family as family;
