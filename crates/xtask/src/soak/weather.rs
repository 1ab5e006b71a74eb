//! The faults of the cloud. Each lasts until it has spoilt something, and then a while longer.

use std::convert::Infallible;
use std::time::Duration;

use bellows_testkit::{Call, Cloud, Dice, Fault, Status, Supply};
use tokio::time::sleep;

use super::record::{Recorder, Weather};
use super::work::SPOT;

const STEP: Duration = Duration::from_millis(200);
const CALLS: [Call; 3] = [Call::Order, Call::Release, Call::List];
const SPELLS: [(Weather, Fault); 3] = [
    (Weather::LostReplies, Fault::LostReply),
    (Weather::Hanging, Fault::Hang),
    (Weather::Throttling, Fault::Throttled),
];

pub async fn spoil_calls(cloud: &Cloud, recorder: &Recorder, mut dice: Dice) -> Infallible {
    loop {
        for (weather, fault) in SPELLS {
            sleep(seconds(dice.between(8, 20))).await;
            cloud.fail(Call::Order, fault);
            await_rise(|| cloud.calls(Call::Order)).await;
            *recorder.write().spoilt.entry(weather).or_default() += 1;
            // Only now, since nothing is ordered from a group that stays full or cannot be listed.
            cloud.fail(Call::Release, fault);
            if dice.chance(50) {
                cloud.fail(Call::List, fault);
            }
            // A hang of 25 s outlasts the provider's deadline.
            sleep(seconds(dice.pick(&[4, 8, 25]))).await;
            CALLS.into_iter().for_each(|call| cloud.mend(call));
        }
    }
}

pub async fn run_out_of_stock(cloud: &Cloud, recorder: &Recorder, mut dice: Dice) -> Infallible {
    // A failed machine may be released between two looks.
    let failures = || {
        let released = cloud.releases().into_iter().map(|release| release.machine);
        let machines = cloud.machines(SPOT.id).into_iter().chain(released);
        machines.filter(|machine| machine.status == Status::CreateFailed).count()
    };
    loop {
        cloud.set_supply(SPOT.id, Supply::OutOfStock);
        await_rise(failures).await;
        *recorder.write().spoilt.entry(Weather::StockOut).or_default() += 1;
        sleep(seconds(dice.between(0, 20))).await;
        cloud.set_supply(SPOT.id, Supply::Normal);
        sleep(seconds(dice.between(40, 90))).await;
    }
}

pub fn clear(cloud: &Cloud) {
    CALLS.into_iter().for_each(|call| cloud.mend(call));
    cloud.set_supply(SPOT.id, Supply::Normal);
}

async fn await_rise(count: impl Fn() -> usize) {
    let earlier = count();
    while count() <= earlier {
        sleep(STEP).await;
    }
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}
