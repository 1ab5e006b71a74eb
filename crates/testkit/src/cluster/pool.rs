//! Control planes shared by the tests of one process, one test at a time.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::plane::{Component, Plane, Pods};
use super::wipe::wipe;
use crate::Api;

/// Each plane takes about 500 MiB; further tests wait their turn.
const MOST_PLANES: usize = 4;

static TURNS: Semaphore = Semaphore::const_new(MOST_PLANES);
static IDLE: Mutex<Vec<Plane>> = Mutex::new(Vec::new());

/// Sole use of an empty plane on which only etcd and the API server run.
pub(super) struct Loan {
    plane: Option<Plane>,
    _turn: SemaphorePermit<'static>,
}

impl Loan {
    pub async fn take(pods: Pods) -> Result<Self> {
        let turn = TURNS.acquire().await?;
        let idle = match pods {
            Pods::Emulated => IDLE.lock().unwrap_or_else(PoisonError::into_inner).pop(),
            Pods::Real => None,
        };
        let plane = match idle {
            Some(used) => refresh(used).await?,
            None => Plane::boot(pods).await?,
        };
        Ok(Self { plane: Some(plane), _turn: turn })
    }

    pub fn plane(&self) -> &Plane {
        self.plane.as_ref().expect("a loan has its plane until it is dropped")
    }

    pub fn plane_mut(&mut self) -> &mut Plane {
        self.plane.as_mut().expect("a loan has its plane until it is dropped")
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(mut plane) = self.plane.take().filter(|plane| plane.pods == Pods::Emulated) {
            // Stopped, they cannot race the wipe or carry their caches into the next test.
            plane.stop(Component::Scheduler);
            plane.stop(Component::Controllers);
            plane.stop(Component::HpaController);
            plane.stop(Component::EndpointSlices);
            plane.hpa_flags.clear();
            IDLE.lock().unwrap_or_else(PoisonError::into_inner).push(plane);
        }
    }
}

pub(super) fn discard_idle() {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner).clear();
}

async fn refresh(mut plane: Plane) -> Result<Plane> {
    plane.start(&[Component::ApiServer]).await?;
    wipe(&Api::connect(&plane.admin_kubeconfig()).await?).await?;
    Ok(plane)
}
