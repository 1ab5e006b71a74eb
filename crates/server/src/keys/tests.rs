use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::future::join_all;
use jiff::Timestamp;
use secrecy::ExposeSecret;

use super::token::{Signer, Token, is_sealed, seal};
use super::*;
use crate::frozen;

fn new_key() -> NewKey {
    NewKey::for_tenant("k", Name::new("t").unwrap(), BTreeSet::new()).unwrap()
}

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn is_taken(token: &str, key: &Key, now: i64) -> bool {
    Token::read(token, at(now)).is_some_and(|token| token.is_signed_by(key))
}

#[test]
fn a_token_holds_for_its_own_key_until_it_expires_and_only_unchanged() {
    let NewKey { key, secret } = new_key();
    let token = Signer::from_secret(secret.expose_secret()).unwrap().token(&key, at(100));
    assert!(is_taken(&token, &key, 99));
    assert!(!is_taken(&token, &key, 100) && !is_taken(&token, &new_key().key, 99));
    for (place, letter) in token.char_indices() {
        let mut changed = token.clone();
        changed.replace_range(place..=place, if letter == '9' { "8" } else { "9" });
        assert!(!is_taken(&changed, &key, 99), "{place}");
    }
}

#[test]
fn nothing_that_is_stored_serves_as_the_secret() {
    let key = new_key().key;
    for stored in [&key.verifier, &key.url_key] {
        let signer = Signer::from_secret(stored).unwrap();
        assert!(!signer.belongs_to(&key) && !is_taken(&signer.token(&key, at(100)), &key, 0));
    }
}

#[test]
fn a_seal_fits_one_text_and_one_key() {
    let key = new_key().key;
    let sealed = seal(&key, "a");
    assert!(is_sealed(&key, "a", &sealed));
    assert!(!is_sealed(&key, "b", &sealed) && !is_sealed(&key, "a", ""));
    assert!(!is_sealed(&new_key().key, "a", &sealed));
}

#[tokio::test]
async fn a_crowd_of_strangers_costs_the_api_server_one_call() {
    let (key, calls) = (new_key().key, Arc::new(AtomicUsize::new(0)));
    let secret = json!({
        "metadata": {"name": secret_name(&key.client_id)},
        "type": SECRET_TYPE,
        "data": {"key": BASE64_STANDARD.encode(json!(key).to_string())},
    });
    let (list, counter) = (json!({"metadata": {}, "items": [secret]}).to_string(), calls.clone());
    let api_server = tower::service_fn(move |_: http::Request<kube::client::Body>| {
        counter.fetch_add(1, Ordering::Relaxed);
        std::future::ready(Ok::<_, Infallible>(http::Response::new(list.clone())))
    });
    let keyring =
        Arc::new(Keyring::new(Keys::new(kube::Client::new(api_server, "a"), "a").unwrap()));
    let mut ids: Vec<String> = (0..100).map(|number| format!("bkey-{number:024}")).collect();
    ids.extend(vec![key.client_id.to_string(); 100]);

    let answers = join_all(ids.iter().map(|id| keyring.check(id, |_| false))).await;
    for id in [&key.client_id, "../secrets/other"] {
        assert!(matches!(keyring.check(id, |_| false).await, Ok(None)));
    }

    assert!(answers.iter().all(|answer| matches!(answer, Ok(None))));
    assert_eq!(calls.load(Ordering::Relaxed), 1);
}

#[test]
fn the_keys_and_tokens_of_an_earlier_release_hold_and_a_later_format_does_not() {
    let open = |secret| serde_json::from_value::<Secret>(secret).unwrap().into_key();
    let [key, user_key] = [frozen::KEY, frozen::USER_KEY].map(|name| {
        let key = open(frozen::object(name)).unwrap();
        assert_eq!(json!(key).to_string().into_bytes(), frozen::key_text(name));
        key
    });
    assert!(key.is_administrator());
    assert!(Signer::from_secret(&frozen::credential("clientSecret")).unwrap().belongs_to(&key));
    assert!(is_taken(&frozen::credential("token"), &key, 0));
    assert_eq!((user_key.parent, &*user_key.scope[0].name), (Some(key.client_id), "ann"));

    let mut later = frozen::object(frozen::KEY);
    later["type"] = "bellows.dev/key-v2".into();
    assert!(open(later).is_none());
}
