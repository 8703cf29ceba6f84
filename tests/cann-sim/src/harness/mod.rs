//! The side that tests link: laying out a toolkit, configuring a process, and asking the loaded simulator.

pub mod control;
mod declarations;
mod simulator;
mod toolkit;
mod torch_npu;

pub use declarations::{declaration, declarations};
pub use simulator::Simulator;
pub use toolkit::{prototypes, write_model};
