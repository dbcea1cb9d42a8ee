//! The stand-ins refuse what they claim to, so that passing them means something.

use gantry_runtime::Model;
use gantry_tests::stand_in::{Format, StandIn};
use serde_json::{Value, json};

use super::{Talk, picture, weather};

/// Sends a valid body of three turns after `spoil` has had it, and gives the rule that it broke.
async fn refusal(format: Format, spoil: impl Fn(&mut Value)) -> String {
    let server = StandIn::new(format, |_| weather("A")).start();
    let mut talk = Talk::new(&server.config());
    for _ in 0..3 {
        talk.step().await;
    }
    let mut body = talk.client.wire_body(&talk.request());
    spoil(&mut body);
    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .build()
        .unwrap();
    let request = client
        .post(server.endpoint())
        .bearer_auth("key")
        .header("anthropic-version", "2026-10-21");
    request.json(&body).send().await.unwrap();
    server.rejections().concat()
}

#[tokio::test]
async fn a_missing_piece_is_refused() {
    let cases = [
        (Format::Anthropic, "/messages", 2, "no result found"),
        (Format::Anthropic, "/messages", 1, "no call found"),
        (
            Format::Anthropic,
            "/messages/3/content",
            0,
            "bound to a different conversation",
        ),
        (Format::Responses, "/input", 1, "without its reasoning item"),
        (
            Format::Responses,
            "/input",
            2,
            "without its required following item",
        ),
        (Format::Responses, "/input", 3, "no result found"),
        (Format::Chat, "/messages", 2, "no call found"),
        (Format::Chat, "/messages", 3, "no result found"),
    ];
    for (format, list, index, rule) in cases {
        let remove = |body: &mut Value| {
            drop(
                body.pointer_mut(list)
                    .unwrap()
                    .as_array_mut()
                    .unwrap()
                    .remove(index),
            )
        };
        let refused = refusal(format, remove).await;
        assert!(
            refused.contains(rule),
            "{format:?} {list}/{index}: {refused}"
        );
    }
}

#[tokio::test]
async fn an_edit_is_refused() {
    let cases = [
        (
            Format::Anthropic,
            "/messages/0/content/0",
            "cache_control",
            "maximum of 4",
        ),
        (
            Format::Anthropic,
            "/system/0",
            "text",
            "bound to a different conversation",
        ),
        (
            Format::Anthropic,
            "/messages/1/content/0",
            "thinking",
            "cannot be modified",
        ),
        (Format::Anthropic, "", "temperature", "not permitted"),
        (
            Format::Responses,
            "/input/1",
            "encrypted_content",
            "invalid encrypted content",
        ),
        (
            Format::Chat,
            "/messages/2/tool_calls/0",
            "extra_content",
            "thought_signature",
        ),
    ];
    for (format, object, key, rule) in cases {
        let refused = refusal(format, |body| {
            body.pointer_mut(object).unwrap()[key] = json!("edited")
        })
        .await;
        assert!(
            refused.contains(rule),
            "{format:?} {object}/{key}: {refused}"
        );
    }
}

#[tokio::test]
async fn too_many_images_are_refused() {
    for format in Format::ALL {
        let server = StandIn::scripted(format, []).image_limit(2).start();
        let mut talk = Talk::new(&server.config());
        talk.opening.extend([picture(), picture()]);
        talk.step().await.followup.push(picture());
        assert!(
            talk.ask()
                .await
                .unwrap_err()
                .to_string()
                .contains("too many images: 3 > 2")
        );
    }
}
