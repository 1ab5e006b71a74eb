//! Deletes chosen machines, and cancels those that never came.

use bellows_model::{Instance, Name};

use super::replies::{Member, Phase};
use super::{Cce, Census, size};
use crate::CloudError;

impl Cce {
    /// Lowers the target by machines that were never made. CCE picks victims of its own if the
    /// target falls below the machines that it has, so no task may be making any.
    pub(super) async fn cancel(&self, group: &str, stand_ins: &[Name]) -> Result<(), CloudError> {
        if self.api.tasks(group).await.map_err(CloudError::before_change)?.is_busy {
            return Err(CloudError::NotSent(format!(
                "a task of CCE is still at work on group {group}, so its target stays for now"
            )));
        }
        let census = self.fresh_census(group).await?;
        let cancelled = self.shortfalls.take(group, stand_ins).min(census.shortfall);
        if cancelled == 0 {
            return Ok(());
        }
        let target = census.target_less(cancelled);
        let result = self.change(group, self.api.set_target(group, target)).await;
        if result.as_ref().is_err_and(CloudError::is_certain) {
            self.shortfalls.put_back(group, stand_ins);
        } else {
            self.warn_of_displaced(group, &census.members, target).await;
        }
        result
    }

    async fn warn_of_displaced(&self, group: &str, before: &[Member], target: u32) {
        match self.api.members(group).await {
            Ok(after) => {
                for instance in displaced(before, &after, target) {
                    tracing::warn!(
                        group,
                        instance,
                        "lowering the target may have pushed this instance out of its group; if \
                         so it is still billed, so delete it in CCE"
                    );
                }
            }
            Err(error) => tracing::warn!(
                group,
                %error,
                "cannot tell whether lowering the target pushed an instance out; look in CCE for \
                 one that has no group and is still billed"
            ),
        }
    }

    /// Each scale-down lowers the target, so none is sent while an earlier one may be at work.
    pub(super) async fn remove(&self, group: &str, ids: &[Name]) -> Result<(), CloudError> {
        // Tasks are read first, so that the census shows the work of any that has ended.
        let is_busy = self.api.tasks(group).await.map_err(CloudError::before_change)?.is_busy;
        let census = self.fresh_census(group).await?;
        let chosen = choose(group, ids, &census)?;
        let was_asked = self.memory(group, |it| {
            it.asked.retain(|id| census.members.iter().any(|member| member.cce_id == *id));
            chosen.iter().any(|member| it.asked.contains(&member.cce_id))
        });
        if chosen.is_empty() {
            return Ok(());
        }
        if is_busy || size(&census.members) > census.target as usize {
            let why = format!("CCE is still at work on group {group}, so the removal waits");
            return Err(if was_asked {
                CloudError::Doubtful(why)
            } else {
                CloudError::NotSent(why)
            });
        }
        // Noted first, since this future may be dropped while the request is on its way.
        self.memory(group, |it| it.asked.extend(chosen.iter().map(|it| it.cce_id.clone())));
        let cce_ids: Vec<_> = chosen.iter().map(|member| member.cce_id.as_str()).collect();
        let result = if chosen.iter().all(|member| member.is_counted()) {
            self.change(group, self.api.scale_down(group, &cce_ids, self.releases_disks)).await
        } else {
            // A deletion that failed has lowered the target already.
            let target = census.target_less(chosen.iter().filter(|it| it.is_counted()).count());
            let call = self.api.delete_down_to(group, target, &cce_ids, self.releases_disks);
            self.change(group, call).await
        };
        if result.as_ref().is_err_and(CloudError::is_certain) && !was_asked {
            self.memory(group, |it| it.asked.retain(|id| !cce_ids.contains(&id.as_str())));
        }
        result
    }

    async fn fresh_census(&self, group: &str) -> Result<Census, CloudError> {
        let members = self.api.members(group).await.map_err(CloudError::before_change)?;
        self.census(group, members).await.map_err(CloudError::before_change)
    }
}

impl Census {
    fn target_less(&self, count: usize) -> u32 {
        self.target.saturating_sub(u32::try_from(count).unwrap_or(u32::MAX))
    }
}

/// The members with these ids that are not being deleted yet.
fn choose<'a>(
    group: &str,
    ids: &[Name],
    census: &'a Census,
) -> Result<Vec<&'a Member>, CloudError> {
    let mut chosen = Vec::new();
    for id in ids {
        // An unnamed machine that has got an id since may have a Node, and is not matched.
        match census.members.iter().find(|member| member.id() == *id) {
            Some(member) if member.phase == Phase::Deleting => {}
            Some(member) if member.is_protected => return Err(protected(member)),
            Some(member) => chosen.push(member),
            None if census.shortfall > 0 && Instance::key_of(id).is_none() => {
                return Err(CloudError::NotSent(format!(
                    "{id} is not listed, but the listing of group {group} may be incomplete"
                )));
            }
            None => {}
        }
    }
    Ok(chosen)
}

/// The members that left as the target fell, and newcomers that are leaving or have no room.
pub(super) fn displaced<'a>(
    before: &'a [Member],
    after: &'a [Member],
    target: u32,
) -> Vec<&'a str> {
    let stays = |old: &Member| after.iter().any(|it| it.cce_id == old.cce_id && it.is_counted());
    let left = before.iter().filter(|old| old.is_counted() && !stays(old));
    let is_crowded = size(after) > target as usize;
    let newcomers = after.iter().filter(|new| before.iter().all(|it| it.cce_id != new.cce_id));
    let unwanted = newcomers.filter(|new| is_crowded || !new.is_counted());
    left.chain(unwanted).map(|member| member.cce_id.as_str()).collect()
}

fn protected(member: &Member) -> CloudError {
    CloudError::Refused {
        code: "ScaleDownDisabled".to_owned(),
        message: format!(
            "CCE protects instance {} from scale-down, so nothing was released; lift that in \
             CCE, or annotate its node {}=true",
            member.cce_id,
            bellows_model::keys::SCALE_DOWN_DISABLED
        ),
    }
}
