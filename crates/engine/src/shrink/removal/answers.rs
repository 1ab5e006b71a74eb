//! The answers of the API server and the cloud that move a removal on.

use bellows_model::Name;

use super::{Stage, WATCH_LAG};
use crate::notice::News;
use crate::shrink::Abort;
use crate::{Engine, Inspection, NodeEdit, Outcome};

impl Engine {
    pub(crate) fn node_edited(&mut self, node: &Name, edit: &NodeEdit, result: Result<(), String>) {
        let Some(mut removal) = self.shrink.removals.remove(node) else { return };
        removal.waiting = false;
        match (edit, result) {
            (NodeEdit::Mark { .. }, Ok(())) => {
                removal.stage = Stage::Settling(self.now + self.settings.removal.delay_after_taint);
            }
            (NodeEdit::Mark { .. }, Err(error)) => self.abort(&mut removal, Abort::Api(error)),
            (NodeEdit::Commit { .. }, Ok(())) => {
                (removal.committed, removal.stage) = (true, Stage::Releasing);
            }
            // Most likely a heartbeat came between. Reading again also shows if it was written.
            (NodeEdit::Commit { .. }, Err(_)) => {
                removal.try_again(self.now);
                removal.stage = Stage::Confirming(None);
            }
            (_, Ok(())) => {
                self.shrink.undone.retain(|_, at| self.now < *at + WATCH_LAG);
                self.shrink.undone.insert(node.clone(), self.now);
                return self.stir_shrinking();
            }
            (_, Err(_)) => removal.try_again(self.now),
        }
        self.shrink.removals.insert(node.clone(), removal);
        self.stir_removals();
    }

    pub(crate) fn inspected(
        &mut self,
        node: &Name,
        result: Result<Option<Box<Inspection>>, String>,
    ) {
        let Some(mut removal) = self.shrink.removals.remove(node) else { return };
        removal.waiting = false;
        match (result, &mut removal.stage) {
            (Ok(None), _) => return self.stir_shrinking(),
            (Ok(read), Stage::Checking(held) | Stage::Confirming(held)) => *held = read,
            (Ok(_), _) => {}
            (Err(_), _) => removal.try_again(self.now),
        }
        self.shrink.removals.insert(node.clone(), removal);
        self.stir_removals();
    }

    /// Takes in the cloud's answer about a machine, and says whether a removal had asked.
    pub(crate) fn removal_released(&mut self, instance: &Name, outcome: &Outcome) -> bool {
        let mut asked = self.shrink.removals.extract_if(.., |_, removal| {
            removal.instance == *instance && matches!(removal.stage, Stage::Releasing)
        });
        let Some((node, mut removal)) = asked.next() else { return false };
        drop(asked);
        removal.waiting = false;
        self.stir_shrinking();
        let error = match outcome {
            Outcome::Done => {
                self.finish(&removal);
                return true;
            }
            Outcome::Refused { code, message } => format!("{code}: {message}"),
            Outcome::NotSent(error) | Outcome::Doubtful(error) => error.clone(),
        };
        removal.doubted |= matches!(outcome, Outcome::Doubtful(_));
        if matches!(outcome, Outcome::Refused { .. }) && !removal.doubted {
            removal.committed = false;
            self.undo(&mut removal, NodeEdit::Restore, Abort::CloudRefused(error));
        } else {
            let machine = self.fleet.machine(instance).map(|(_, machine)| machine);
            removal.stage =
                Stage::Settling(machine.map_or(self.now, |it| it.release_retry.not_before));
            removal.is_stuck = true;
            self.out.tell(removal.subject(), News::RemovalStuck(error));
        }
        self.shrink.removals.insert(node, removal);
        self.stir_removals();
        true
    }
}
