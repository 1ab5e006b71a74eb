//! What the dashboard sees of the controller.

mod costs;
mod lookout;
mod rows;

use std::sync::Arc;

use serde_json::value::RawValue;

pub(crate) use self::lookout::{Lookout, Pace, Role};
use self::rows::Rows;
pub(crate) use self::rows::{AppRow, AutoscalerRow, ClaimRow, PoolRow};
use crate::Options;
use crate::report::Board;

/// A read-only view of the controller that [`crate::run`] is given it for.
#[derive(Clone)]
pub struct Window {
    pub(crate) board: Arc<Board>,
    is_dry_run: bool,
}

impl Window {
    /// One that shows a controller which has yet to start.
    pub fn new(options: &Options) -> Self {
        Self { board: Arc::new(Board::new(options)), is_dry_run: options.settings.dry_run }
    }

    /// All that there is to show, each row as `[TABLE, FIELDS]`. It asks the engine for an
    /// overview, and blocks for a moment until that comes.
    pub fn rows(&self) -> Vec<Box<RawValue>> {
        let (board, mut rows) = (&self.board, Rows::default());
        let scene = board.lookout.look();
        let status = board.statuses().borrow().clone();
        rows.add_summary(&scene, status.as_ref(), self.is_dry_run);
        if let Some((taken_at, overview)) = scene.overview.as_deref() {
            rows.add_overview(overview, *taken_at);
        }
        // Each is copied out first, so that no lock is held while JSON is written.
        let autoscalers = board.autoscalers().rows();
        let pools = board.pools().rows();
        rows.add("autoscalers", autoscalers);
        rows.add("pools", pools);
        board.lookout.add_tables_to(&mut rows);
        rows.add("costs", scene.costs.points());
        rows.add("decisions", board.decisions());
        rows.finish()
    }
}
