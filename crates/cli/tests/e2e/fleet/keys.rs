//! Keys and tokens.

use base64::Engine;
use bellows_testkit::{Component, eventually_eq};

use super::*;

#[tokio::test]
async fn a_token_works_on_every_replica_until_the_moment_its_key_is_revoked() {
    let site = Site::new().await;
    let (one, two) = (site.replica(&[]).await, site.replica(&[]).await);
    let key = site.keys_json("create ann").await;
    let ann = one.anybody.log_in(&key).await;
    let new_user_key = async |name| {
        ann.post("/api/user-keys", json!({"name": name, "scope": []})).await.expect(201)
    };
    let (first, second) = (new_user_key("first").await, new_user_key("second").await);
    assert!(text(&first["client_id"]).starts_with("ukey-"));
    assert_eq!(first["token_url"], format!("{}/oauth/token", ann.url));
    let users = [two.anybody.log_in(&first).await, two.anybody.log_in(&second).await];
    let statuses = async |caller: &Caller| {
        [
            caller.through(&one).get("/api/namespaces").await.status,
            caller.through(&two).get("/api/namespaces").await.status,
        ]
    };

    let listed = ann.get("/api/user-keys").await.expect(200);
    let id = &listed["keys"][0]["id"];
    assert_eq!(
        listed["keys"][0],
        json!({"id": id, "client_id": first["client_id"], "name": "first", "scope": []})
    );
    let path = format!("/api/user-keys/{}", text(id));
    site.tenant(&one, "bob").await.delete(&path).await.expect(404);
    assert_eq!(statuses(&users[0]).await, [200, 200]);
    ann.delete(&path).await.expect(204);
    assert_eq!(statuses(&users[0]).await, [401, 401]);

    assert_eq!([statuses(&ann).await, statuses(&users[1]).await], [[200, 200]; 2]);
    assert_eq!(site.keys_json("revoke ann").await["revoked"][1]["client_id"], second["client_id"]);
    assert_eq!([statuses(&ann).await, statuses(&users[1]).await], [[401, 401]; 2]);
    two.anybody.ask_for_token(&key).await.refuses(401, "invalid_client");
}

#[tokio::test]
async fn a_name_in_use_makes_a_separate_tenant_and_only_an_id_joins_one() {
    let site = Site::new().await;
    let replica = site.replica(&[]).await;
    site.tenant(&replica, "ann").await;
    let first = site.keys_json("list").await["keys"][0].clone();
    let namesake = site.keys_json("create ann").await;
    assert!(replica.anybody.log_in(&namesake).await.namespaces().await.is_empty());

    for (wrong, mend) in [
        ("revoke ann", "several keys"),
        ("create ci --tenant ann", "whole id"),
        ("create Ann", "lower-case"),
        ("create ci --allow root", "any-runtime"),
    ] {
        let output = site.keys(wrong).await;
        assert_eq!(output.status.code(), Some(2), "{wrong}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(mend), "{output:?}");
    }
    site.keys_json(&format!("revoke {}", text(&first["client_id"]))).await;
    let joined = site.keys_json(&format!("create ci --tenant {}", text(&first["tenant"]))).await;
    assert_eq!(replica.anybody.log_in(&joined).await.namespaces().await, ["ann"]);

    let secrets = site.list(Kind::SECRET).await;
    let decode =
        |it: &Value| base64::prelude::BASE64_STANDARD.decode(text(&it["data"]["key"])).unwrap();
    let stored = String::from_utf8(secrets.iter().flat_map(decode).collect()).unwrap();
    let listed = String::from_utf8(site.keys("list").await.stdout).unwrap();
    for shown in [stored, listed] {
        assert!(shown.contains(text(&joined["client_id"])), "{shown}");
        assert!(!shown.contains(text(&joined["client_secret"])), "{shown}");
    }
    assert!(!replica.process.log().contains(text(&joined["client_secret"])));
}

#[tokio::test]
async fn a_wrong_secret_an_old_token_and_a_key_that_cannot_be_checked_are_refused() {
    let mut site = Site::new().await;
    let (replica, brief) =
        (site.replica(&[]).await, site.replica(&["--api-token-lifetime=1s"]).await);
    let key = site.keys_json("create ann").await;
    let ann = replica.anybody.log_in(&key).await;

    let wrong = json!({"client_id": key["client_id"], "client_secret": "guess"});
    replica.anybody.ask_for_token(&wrong).await.refuses(401, "invalid_client");
    let form = format!(
        "client_id={}&client_secret={}",
        text(&key["client_id"]),
        text(&key["client_secret"])
    );
    let password = format!("{form}&grant_type=password");
    replica
        .anybody
        .raw("POST", "/oauth/token", "", &password)
        .await
        .refuses(400, "unsupported_grant_type");
    let fleeting = brief.anybody.log_in(&key).await.through(&replica);
    eventually_eq("an old token", 401, async || fleeting.get("/api/namespaces").await.status).await;

    site.cluster.stop(Component::ApiServer);
    let error = async || ann.get("/api/namespaces").await.body["error"].clone();
    eventually_eq("the refusal", "keys cannot be checked now; try again", error).await;
    site.cluster.start(Component::ApiServer).await;
    eventually_eq("the same token", 200, async || ann.get("/api/namespaces").await.status).await;
}
