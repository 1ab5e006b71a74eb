//! The tour's sandbox pool.

use anyhow::{Result, ensure};
use bellows_testkit::objects::{name, text};
use bellows_testkit::{Kind, Value, claim, pool, template};

use super::Demo;

const POOL: &str = "agents";
const SPARES: usize = 2;
const CLAIMS: usize = 3;

impl Demo {
    pub(super) async fn serve_claims(&mut self) -> Result<()> {
        println!(
            "\nAdding a pool that keeps {SPARES} sandboxes ready, and then {CLAIMS} claims.\n"
        );
        let api = self.stage.api().clone();
        let pool = pool(POOL, 0).autoscaling("spares", SPARES).autoscaling("cooldownSeconds", 2);
        api.create(&template(POOL).into()).await?;
        api.create(&pool.into()).await?;
        self.until_pool_has(0).await?;

        let spares = api.list(Kind::SANDBOX).await?;
        for number in 1..=CLAIMS {
            api.create(&claim(&format!("task-{number}"), POOL).into()).await?;
        }
        self.until_pool_has(CLAIMS).await?;
        let is_warm = |claim: &&Value| {
            spares.iter().any(|it| name(it) == text(&claim["status"]["sandbox"]["name"]))
        };
        let claims = api.list(Kind::CLAIM).await?;
        let warm = claims.iter().filter(is_warm).count();
        ensure!(warm > 0, "no claim got a sandbox that was ready before it: {claims:?}");

        println!("\n{warm} of {CLAIMS} claims found a sandbox ready. Now all are released.\n");
        for claim in &claims {
            api.delete_now(Kind::CLAIM, name(claim)).await?;
        }
        self.until_pool_has(0).await?;
        println!("\nThe pool grew to {} sandboxes, and shrank back to {SPARES}.", CLAIMS + SPARES);
        Ok(())
    }

    async fn until_pool_has(&mut self, claimed: usize) -> Result<()> {
        let what = format!("the pool to have {claimed} claimed sandboxes and {SPARES} spares");
        // The web pod and the shop's are still there.
        let pods = 2 + claimed + SPARES;
        self.until(&what, |demo| {
            let status = &demo.pool["status"];
            status["claimedReplicas"] == claimed
                && status["readyReplicas"] == SPARES
                && demo.stage.kubelets.ready_count() == pods
        })
        .await
    }

    pub(super) async fn look_at_pool(&mut self) -> Result<()> {
        self.pool = self.stage.api().get(Kind::POOL, POOL).await?.unwrap_or_default();
        Ok(())
    }
}
