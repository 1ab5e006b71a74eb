//! The objects in documents and lists. Values are never quoted: the file may hold Secrets.

use std::rc::Rc;

use serde_json::Value;

use super::Manifest;
use super::documents::{Document, NO_BREAK_SPACE};
use super::place::{File, Place};

pub struct Refusal {
    pub place: Place,
    pub cause: String,
}

pub fn all(file: &Rc<File>, documents: Vec<Document>) -> Result<Vec<Manifest>, Refusal> {
    let mut manifests = Vec::new();
    for document in documents {
        let place = Place { file: Rc::clone(file), line: document.line, items: String::new() };
        unpack(document.value, place, &mut manifests)?;
    }
    Ok(manifests)
}

/// Adds an object, or each item of a list.
fn unpack(mut object: Value, place: Place, found: &mut Vec<Manifest>) -> Result<(), Refusal> {
    // `jq .items` prints a bare array.
    if let Value::Array(items) = object {
        return unpack_items(items, &place, "", found);
    }
    match is_list(&object) {
        Err(cause) => return Err(Refusal { place, cause }),
        Ok(false) => found.push(Manifest { object, place }),
        Ok(true) => {
            if let Value::Array(mut items) = object["items"].take() {
                name_items(&object, &mut items);
                unpack_items(items, &place, "items", found)?;
            }
        }
    }
    Ok(())
}

fn unpack_items(
    items: Vec<Value>,
    place: &Place,
    list: &str,
    found: &mut Vec<Manifest>,
) -> Result<(), Refusal> {
    let mut items = items.into_iter().enumerate();
    items.try_for_each(|(index, item)| unpack(item, place.item(list, index), found))
}

/// Tells a complete list from an object, and refuses what is neither.
pub fn is_list(object: &Value) -> Result<bool, String> {
    let mut fields = object.as_object().into_iter().flat_map(|fields| fields.keys());
    if fields.any(|field| field.starts_with(NO_BREAK_SPACE)) {
        return Err("it is indented with no-break spaces; use plain ones".to_owned());
    }
    let (kind, items) = (object["kind"].as_str().unwrap_or_default(), object.get("items"));
    let is_list = kind == "List" || (kind.ends_with("List") && items.is_some());
    // kubectl prints a list's kind after its items.
    if !is_list && items.is_some() && object["metadata"]["name"].is_null() {
        return Err("this list has items but no `kind: List`, so it is cut off; save it again, \
                    or add the kind if you wrote it"
            .to_owned());
    }
    for field in ["apiVersion", "kind"] {
        if object[field].as_str().is_none_or(str::is_empty) {
            return Err(format!(
                "this is no Kubernetes object, since it has no {field}; give manifests, or what \
                 `kubectl get -o yaml` prints"
            ));
        }
    }
    let cause = if kind == "Status" && object["status"] == "Failure" {
        "this is the API server's refusal, and not its objects; mend what it says and ask again"
    } else if is_list && items.is_some_and(|items| !items.is_array() && !items.is_null()) {
        "items is no list; begin each object with a dash"
    } else if is_list && object["metadata"]["continue"].as_str().is_some_and(|it| !it.is_empty()) {
        "this is one page of a longer list; ask with no limit, or remove metadata.continue if \
         you give every page"
    } else {
        return Ok(is_list);
    };
    Err(cause.to_owned())
}

/// The API names the kind once, on the list.
pub fn name_items(list: &Value, items: &mut [Value]) {
    let kind = list["kind"].as_str().and_then(|kind| kind.strip_suffix("List"));
    let Some(kind) = kind.filter(|kind| !kind.is_empty()) else { return };
    for item in items.iter_mut().filter_map(Value::as_object_mut) {
        item.entry("apiVersion").or_insert_with(|| list["apiVersion"].clone());
        item.entry("kind").or_insert_with(|| kind.into());
    }
}
