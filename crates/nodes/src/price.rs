//! The price of machines that nobody has priced.

use bellows_model::{GIB, Resources};

const PER_CORE: f64 = 0.033;
const PER_GIB: f64 = 0.0045;
const PER_GPU: f64 = 0.7;

/// What so many resources cost an hour, at about public on-demand rates.
pub fn default_price(resources: &Resources) -> f64 {
    PER_CORE * resources.cpu as f64 / 1000.0
        + PER_GIB * resources.memory as f64 / GIB as f64
        + PER_GPU * resources.gpus() as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::cores;

    #[test]
    fn cores_memory_and_gpus_add_up() {
        let price = default_price(&cores(8).gib(32).gpus(2).build().capacity);
        assert!((price - 1.808).abs() < 1e-9, "{price}");
    }
}
