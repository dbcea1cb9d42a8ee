//! What the clients send, and what they make of a reply.

use std::sync::Mutex;

use gantry_runtime::{Model, Stop, ToolSpec, Usage};
use gantry_spec::{Effort, ModelConfig};
use gantry_tests::stand_in::{Answer, Ending, Format, StandIn};
use serde_json::json;

use super::{Talk, picture, text, weather};

#[tokio::test]
async fn requests_look_like_this() {
    for format in Format::ALL {
        let parallel = Answer::text("Two cities.").and_call("weather", json!({"city": "Zürich"}));
        let script = [
            parallel.and_call("weather", json!({"city": "Oz"})),
            Answer::default(),
        ];
        let server = StandIn::scripted(format, script).start();
        let config = ModelConfig {
            effort: Some(Effort::Low),
            max_tokens: Some(900),
            ..server.config()
        };
        let mut talk = Talk::new(&config);
        let failed = &mut talk.step().await.results[1];
        (failed.content, failed.is_error) = (vec![text("no such city"), picture()], true);
        talk.step().await;
        talk.ask().await.unwrap();

        let sent = server.requests().pop().unwrap();
        assert_eq!(sent, talk.client.wire_body(&talk.request()));
        let opaque = [(r"[0-9a-f]{16}", "[signed]"), (r"iVBOR[\w+/=]+", "[png]")];
        insta::with_settings!({filters => opaque.to_vec()}, {
            insta::assert_snapshot!(format.provider().name(), format!("{sent:#}"));
        });
    }
}

#[tokio::test]
async fn text_arrives_in_pieces_and_calls_arrive_whole() {
    for format in Format::ALL {
        let said = "Looking up «Zürich» 🌦 and\nmore.";
        let arguments = json!({"city": "Zürich \"old\" town, 旧市街"});
        let server = StandIn::scripted(
            format,
            [Answer::text(said).and_call("weather", arguments.clone())],
        )
        .start();
        let (talk, pieces) = (Talk::new(&server.config()), Mutex::new(Vec::new()));
        let on_text = |piece: &str| pieces.lock().unwrap().push(piece.to_owned());
        let reply = talk.client.reply(&talk.request(), &on_text).await.unwrap();

        let pieces = pieces.into_inner().unwrap();
        assert!(pieces.len() > 1 && pieces.concat() == said, "{pieces:?}");
        assert_eq!((reply.text.as_str(), reply.stop), (said, Stop::Complete));
        assert_eq!(reply.calls[0].arguments, arguments.to_string());
    }
}

#[tokio::test]
async fn each_request_reads_the_whole_previous_one_from_the_cache() {
    for format in Format::ALL {
        // More blocks in a turn than Anthropic looks back over.
        let wide = (0..30).fold(weather("A"), |answer, i| {
            answer.and_call("weather", json!({"city": i}))
        });
        let server = StandIn::scripted(format, [weather("A"), wide, weather("B")])
            .cache_minimum(1)
            .start();
        let mut talk = Talk::new(&server.config());
        let (mut total, mut previous) = (Usage::default(), 0);
        for _ in 0..5 {
            let turn = talk.step().await;
            turn.results
                .iter_mut()
                .take(1)
                .for_each(|result| result.content.push(picture()));
            let usage = turn.reply.usage;
            assert_eq!(
                (usage.cached_tokens, usage.uncached_tokens()),
                (previous, 0),
                "{format:?}"
            );
            previous = usage.input_tokens;
            total += usage;
        }
        assert_eq!(total, server.usage());
    }
}

#[tokio::test]
async fn without_caching_no_breakpoint_is_sent() {
    let server = StandIn::scripted(Format::Anthropic, []).start();
    Talk {
        caching: false,
        ..Talk::new(&server.config())
    }
    .step()
    .await;
    assert!(!server.exchanges()[0].raw.contains("cache_control"));
}

#[tokio::test]
async fn the_message_count_is_what_goes_on_the_wire() {
    for format in Format::ALL {
        let server = StandIn::new(format, |seen| {
            weather(&seen.messages.to_string()).and_call("x", json!({}))
        })
        .start();
        let mut talk = Talk::new(&server.config());
        talk.step().await.results[0].content.push(picture());
        let expected = 1 + talk.client.message_count(&talk.turns[0]);
        assert_eq!(
            talk.ask().await.unwrap().calls[0].arguments,
            format!(r#"{{"city":"{expected}"}}"#)
        );
    }
}

#[tokio::test]
async fn a_bad_reply_is_reported_and_can_be_sent_back() {
    let raw = |name: &str, arguments: &str| Answer {
        calls: vec![(name.into(), arguments.into())],
        ..Answer::default()
    };
    for format in Format::ALL {
        let cases = [
            (
                raw("weather", r#"{"city": "Zü"#).ending(Ending::CutOff),
                Stop::CutOff,
            ),
            (Answer::default().ending(Ending::CutOff), Stop::CutOff),
            (Answer::text("No.").ending(Ending::Refused), Stop::Refused),
            (raw("no such.tool", "[1]"), Stop::Complete),
            (raw("weather", ""), Stop::Complete),
            (Answer::text(" \n"), Stop::Complete),
        ];
        let server =
            StandIn::scripted(format, cases.iter().map(|(answer, _)| answer.clone())).start();
        let mut talk = Talk::new(&server.config());
        for (_, stop) in cases {
            assert_eq!(talk.step().await.reply.stop, stop, "{format:?}");
        }
        let call = |turn: usize| &talk.turns[turn].reply.calls[0];
        assert_eq!(
            [&call(3).name, &call(3).arguments, &call(4).arguments],
            ["no such.tool", "[1]", "{}"]
        );
        assert_eq!(talk.ask().await.unwrap().text, "done");
    }
}

#[tokio::test]
async fn a_conversation_moves_to_another_provider() {
    for (from, to) in Format::ALL
        .into_iter()
        .zip(Format::ALL.into_iter().cycle().skip(1))
    {
        let first =
            StandIn::scripted(from, [Answer::text("Hm.").and_call("weather", json!({}))]).start();
        let second = StandIn::new(to, |seen| Answer::text(seen.latest()))
            .thinking(false)
            .start();
        let mut talk = Talk::new(&first.config());
        talk.step().await;
        let moved = Talk {
            turns: talk.turns,
            ..Talk::new(&second.config())
        };
        assert_eq!(moved.ask().await.unwrap().text, "sunny");
    }
}

#[tokio::test]
async fn a_schema_of_alternatives_is_sent_as_a_plain_object() {
    let server = StandIn::scripted(Format::Anthropic, []).start();
    let branch = |name: &str| json!({"properties": {name: {"type": "string"}}, "required": [name]});
    let tools = vec![ToolSpec::new(
        "find",
        "",
        json!({"oneOf": [branch("id"), branch("name")]}),
    )];
    Talk {
        tools,
        ..Talk::new(&server.config())
    }
    .step()
    .await;
    let expected = json!({"type": "object", "properties": {"id": {"type": "string"}, "name": {"type": "string"}}});
    assert_eq!(server.requests()[0]["tools"][0]["input_schema"], expected);
}
