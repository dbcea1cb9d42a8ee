//! Retries, typed errors, and where the key goes.

use std::time::{Duration, Instant};

use gantry_runtime::providers::ModelClient;
use gantry_runtime::{ModelError, StartError};
use gantry_spec::ModelConfig;
use gantry_tests::stand_in::{Fault, Format, StandIn};

use super::{Talk, text, weather};

fn http(status: u16, header: &'static str, value: &str, message: &str) -> Fault {
    Fault::Http {
        status,
        headers: vec![(header, value.into())],
        message: message.into(),
    }
}

#[tokio::test]
async fn passing_faults_are_retried_with_the_same_bytes() {
    let retried = |format, fault: Fault| async move {
        let server = StandIn::scripted(format, [weather("A")]).start();
        server.inject(fault.clone());
        let reply = Talk::new(&server.config()).ask().await.unwrap();
        let names: Vec<_> = reply.calls.iter().map(|call| call.name.as_str()).collect();
        assert_eq!(
            (reply.text.as_str(), names),
            ("", vec!["weather"]),
            "{format:?} {fault:?}"
        );
        let exchanges = server.exchanges();
        assert!(exchanges.len() == 2 && exchanges[0].raw == exchanges[1].raw);
    };
    let others = [
        Fault::BrokenStream,
        Fault::StreamError,
        http(400, "x-should-retry", "true", ""),
    ];
    let faults = [408, 409, 429, 500, 529]
        .map(Fault::status)
        .into_iter()
        .chain(others);
    futures_util::future::join_all(
        faults.flat_map(|f| Format::ALL.map(|format| retried(format, f.clone()))),
    )
    .await;
}

#[tokio::test]
async fn retry_after_is_waited_for() {
    let server = StandIn::scripted(Format::Responses, []).start();
    server.inject(http(429, "retry-after", "2", "slow down"));
    let started = Instant::now();
    Talk::new(&server.config()).ask().await.unwrap();
    assert!(started.elapsed() >= Duration::from_secs(2));
}

#[tokio::test]
async fn retries_are_bounded_and_never_spent_on_a_hopeless_request() {
    let cases = [
        (
            Fault::status(503),
            3,
            "unavailable: HTTP 503: injected fault",
        ),
        (
            http(429, "retry-after", "3600", "later"),
            1,
            "unavailable: HTTP 429: later (it asks for a wait of 3600 s)",
        ),
        (
            http(500, "x-should-retry", "false", "no"),
            1,
            "refused the request: HTTP 500: no",
        ),
        (
            Fault::status(401),
            1,
            "refused the request: HTTP 401 (check the key): injected fault",
        ),
        (Fault::status(200), 1, "not an event stream"),
    ];
    for format in Format::ALL {
        for (fault, attempts, message) in &cases {
            let server = StandIn::scripted(format, []).start();
            (0..9).for_each(|_| server.inject(fault.clone()));
            let error = Talk::new(&server.config())
                .ask()
                .await
                .unwrap_err()
                .to_string();
            assert!(error.contains(message), "{error}");
            assert_eq!(server.exchanges().len(), *attempts);
        }
    }
}

#[tokio::test]
async fn a_stalled_stream_times_out() {
    for format in Format::ALL {
        let server = StandIn::scripted(format, []).start();
        server.inject(Fault::Stall);
        let talk = Talk::new(&ModelConfig {
            timeout: 0.2,
            max_retries: 0,
            ..server.config()
        });
        assert_eq!(
            talk.ask().await,
            Err(ModelError::Unavailable("timed out after 200ms".into()))
        );
    }
}

#[tokio::test]
async fn too_long_is_its_own_error() {
    for format in Format::ALL {
        let server = StandIn::scripted(format, []).context_limit(10).start();
        assert!(matches!(
            Talk::new(&server.config()).ask().await,
            Err(ModelError::TooLong(_))
        ));
        assert_eq!(server.exchanges().len(), 1);
    }
}

#[tokio::test]
async fn edited_history_is_stale_until_its_thinking_is_left_out() {
    let server = StandIn::new(Format::Anthropic, |_| weather("A")).start();
    let mut talk = Talk::new(&server.config());
    talk.step().await;
    talk.opening.push(text("An edit."));
    assert!(matches!(
        talk.ask().await,
        Err(ModelError::StaleThinking(_))
    ));

    talk.turns[0].history_edited = true;
    talk.step().await;
    talk.step().await;
    assert_eq!(
        server
            .exchanges()
            .pop()
            .unwrap()
            .raw
            .matches("\"signature\"")
            .count(),
        1
    );
}

#[tokio::test]
async fn the_newer_token_limit_is_used_once_a_server_asks_for_it() {
    let server = StandIn::scripted(Format::Chat, []).start();
    server.inject(http(
        400,
        "x-any",
        "",
        "Unsupported parameter. Use 'max_completion_tokens' instead.",
    ));
    Talk::new(&ModelConfig {
        max_tokens: Some(7),
        ..server.config()
    })
    .ask()
    .await
    .unwrap();
    let sent = server.requests();
    assert!(
        sent[0]["max_tokens"] == 7
            && sent[1]["max_completion_tokens"] == 7
            && sent[1]["max_tokens"].is_null()
    );
}

#[tokio::test]
async fn the_key_follows_no_redirect_and_shows_in_no_error() {
    const KEY: &str = "sk-planted-0123456789";
    for format in Format::ALL {
        let [server, elsewhere] = [(); 2].map(|()| StandIn::scripted(format, []).start());
        let client = ModelClient::with_key(&server.config(), Some(KEY)).unwrap();
        let talk = Talk {
            client,
            ..Talk::new(&server.config())
        };
        server.inject(http(307, "location", &elsewhere.endpoint(), ""));
        server.inject(http(
            401,
            "x-any",
            "",
            &format!("Incorrect API key provided: {KEY}"),
        ));

        let shown = format!(
            "{:?} {:?} {:?}",
            talk.ask().await,
            talk.ask().await,
            talk.client
        );
        assert!(
            shown.contains("redirect") && shown.contains("{{api_key}}") && !shown.contains(KEY),
            "{shown}"
        );
        assert!(elsewhere.exchanges().is_empty());
        assert_eq!(
            server.exchanges()[0].headers["authorization"],
            format!("Bearer {KEY}")
        );
    }
}

#[tokio::test]
async fn a_key_is_required_or_sent_only_when_named() {
    let server = StandIn::scripted(Format::Chat, []).start();
    let named = ModelConfig {
        api_key_env: Some("GANTRY_UNSET_KEY".into()),
        ..server.config()
    };
    let error = ModelClient::new(&named).unwrap_err();
    assert!(matches!(error, StartError::MissingKey { variable } if variable == "GANTRY_UNSET_KEY"));

    Talk::new(&ModelConfig {
        api_key_env: None,
        ..named
    })
    .ask()
    .await
    .unwrap();
    assert!(!server.exchanges()[0].headers.contains_key("authorization"));
}
