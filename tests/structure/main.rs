//! The rules of docs/architecture.md about where code lives.

mod families;
mod imports;
