//! Random values of `spec.behavior`.

use bellows_testkit::{Dice, Value, json};

pub struct Behavior {
    /// Null stands for none.
    pub manifest: Value,
    /// The tolerances that it sets, in thousandths.
    pub tolerances: Vec<u32>,
    /// Whether it leaves policies to their defaults, whose periods of 15 s end during the test.
    pub expires: bool,
}

impl Behavior {
    pub fn random(dice: &mut Dice) -> Self {
        let mut behavior = Self { manifest: Value::Null, tolerances: Vec::new(), expires: false };
        match dice.between(1, 100) {
            1..=28 => {}
            29..=33 => {
                behavior.manifest = json!({});
                behavior.expires = true;
            }
            _ => {
                behavior.add_rules(dice, "scaleUp", &[10, 10, 33, 50, 100, 250, 900]);
                behavior.add_rules(dice, "scaleDown", &[10, 30, 50, 80, 80, 90, 100, 150]);
            }
        }
        behavior
    }

    fn add_rules(&mut self, dice: &mut Dice, direction: &str, percentages: &[u32]) {
        let rules = &mut self.manifest[direction];
        *rules = json!({});
        if dice.chance(6) {
            self.expires = true;
        } else {
            rules["policies"] = dice.several(3, |dice| policy(dice, percentages)).into();
        }
        if let Some(choice) = dice.maybe(50, &["Max", "Max", "Min", "Min", "Min", "Disabled"]) {
            rules["selectPolicy"] = choice.into();
        }
        if let Some(seconds) = dice.maybe(70, &[0, 0, 0, 0, 1800, 3600]) {
            rules["stabilizationWindowSeconds"] = seconds.into();
        }
        let tolerances = [("0", 0), ("10m", 10), ("0.2", 200), ("0.35", 350), ("0.7", 700)];
        if let Some((text, thousandths)) = dice.maybe(35, &tolerances) {
            rules["tolerance"] = text.into();
            self.tolerances.push(thousandths);
        }
    }
}

fn policy(dice: &mut Dice, percentages: &[u32]) -> Value {
    let (kind, value) = match dice.chance(55) {
        true => ("Percent", dice.pick(percentages)),
        false => ("Pods", dice.pick(&[1, 2, 4, 7, 30])),
    };
    json!({"type": kind, "value": value, "periodSeconds": dice.pick(&[1500, 1800])})
}
