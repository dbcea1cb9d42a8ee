//! Real servers. `scripts/test-live` runs these.

use gantry_runtime::{ModelError, Stop};
use gantry_spec::{ModelConfig, Provider};
use gantry_tests::stand_in::{Format, KEY_VARIABLE};

use super::{Talk, text};

/// A call, its result sent back with the replayed reply, and an answer that uses the result.
async fn calls_a_tool(config: &ModelConfig) -> Talk {
    let mut talk = Talk::new(config);
    talk.opening = vec![text("Call the weather tool for the city Paris.")];
    let turn = talk.step().await;
    assert!(
        turn.reply
            .calls
            .iter()
            .any(|call| call.name == "weather" && call.arguments.contains("Paris")),
        "{turn:?}"
    );
    turn.results[0].content = vec![text("It is 17 degrees in Paris.")];

    let (first, last) = (talk.turns[0].reply.usage, talk.ask().await.unwrap());
    println!(
        "{}: {first:?}\n  then {:?}\n  {:?}",
        config.provider.name(),
        last.usage,
        last.text
    );
    assert!(
        last.stop == Stop::Complete && last.text.contains("17"),
        "{last:?}"
    );
    assert!(first.output_tokens > 0 && last.usage.input_tokens > first.input_tokens);
    talk
}

#[tokio::test]
#[ignore = "needs the server that scripts/test-live starts"]
async fn llama_cpp() {
    let origin = std::env::var("GANTRY_LLAMA_URL").unwrap();
    let mut input_tokens = Vec::new();
    for format in Format::ALL {
        let mut config = ModelConfig {
            base_url: Some(format.base_url(&origin)),
            api_key_env: Some(KEY_VARIABLE.into()),
            max_tokens: Some(200),
            ..ModelConfig::new(format.provider(), "smollm2")
        };
        let mut talk = calls_a_tool(&config).await;
        input_tokens.push(talk.turns[0].reply.usage.input_tokens);

        talk.opening.push(text(&"word ".repeat(3000)));
        let too_long = talk.ask().await;
        assert!(
            matches!(too_long, Err(ModelError::TooLong(_))),
            "{too_long:?}"
        );

        config.max_tokens = Some(3);
        let cut_off = Talk::new(&config).ask().await.unwrap();
        assert_eq!(cut_off.stop, Stop::CutOff, "{cut_off:?}");
    }
    assert_eq!(
        input_tokens, [input_tokens[0]; 3],
        "one prompt was counted in different ways"
    );
}

#[tokio::test]
#[ignore = "needs ANTHROPIC_API_KEY, and is billed"]
async fn anthropic() {
    calls_a_tool(&ModelConfig::new(Provider::Anthropic, "claude-haiku-5-5")).await;
}

#[tokio::test]
#[ignore = "needs OPENAI_API_KEY, and is billed"]
async fn openai() {
    calls_a_tool(&ModelConfig::new(Provider::Openai, "gpt-6-luna")).await;
}

#[tokio::test]
#[ignore = "needs GEMINI_API_KEY, and is billed"]
async fn gemini() {
    calls_a_tool(&ModelConfig {
        base_url: Some("https://generativelanguage.googleapis.com/v1beta/openai/".into()),
        api_key_env: Some("GEMINI_API_KEY".into()),
        ..ModelConfig::new(Provider::OpenaiCompatible, "gemini-3.8-flash")
    })
    .await;
}
