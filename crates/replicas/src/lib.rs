//! How many replicas a workload should have: the HorizontalPodAutoscaler's algorithm, and more.
//!
//! ```text
//! Spec --compile--> Rules --queries--> (the caller reads them) --> Scene
//! Scene --Scaler::decide--> each metric's proposal --> windows, policies --> a Write
//!                 '--> Status with its History, Notices, a Forecast for the node planner
//! ```
//!
//! Kubernetes 1.34 is the reference, down to the order of floating-point operations.

mod amount;
mod climb;
mod drivers;
mod history;
mod insight;
mod metric;
mod pace;
mod per_pod;
mod proposal;
mod reason;
mod report;
mod rest;
mod rules;
mod scaler;
mod scene;
mod schedule;
mod tally;

pub use amount::tolerance;
pub use climb::forecast_native;
pub use drivers::{Driver, DriverKind, Drivers, Neighbours, TargetId};
pub use insight::{Restraint, deciding_metric};
pub use metric::{Answer, Query};
pub use reason::{Cause, Reason};
pub use rules::{Defaults, Rules, SpecError};
pub use scaler::Scaler;
pub use scene::{Outcome, Scale, Scene, Write};
