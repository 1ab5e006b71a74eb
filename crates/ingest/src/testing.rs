//! Reads objects that tests write as JSON.

use bellows_model::{Kind, Object};
use serde_json::Value;

/// Reads an object as `shop/web`.
pub(crate) fn object(kind: Kind, mut json: Value) -> Option<Object> {
    json["metadata"]["name"] = "web".into();
    json["metadata"]["namespace"] = "shop".into();
    crate::read(kind, &json.to_string()).unwrap().object
}

/// Reads an object of a `Kind`, and unwraps it from its variant of `Object`.
macro_rules! read_one {
    ($kind:ident, $variant:ident, $json:tt) => {
        match crate::testing::object(bellows_model::Kind::$kind, serde_json::json!($json)) {
            Some(bellows_model::Object::$variant(found)) => found,
            other => panic!("read as {other:?}"),
        }
    };
}
pub(crate) use read_one;
