//! What a definition that passes turns into.

use gantry_spec::{Feature, Provider, check_text};

use crate::{FULL, check_beside_fixtures, fixtures};

#[test]
fn includes_are_read_and_defaults_applied() {
    let accepted = check_beside_fixtures(FULL).unwrap();
    assert_eq!(accepted.warnings, []);
    insta::assert_snapshot!(serde_json::to_string_pretty(&accepted.definition).unwrap());
    let read = ["instructions.md", "full.flow.toml", "helper.toml"];
    assert_eq!(
        accepted.definition.files(),
        read.map(|name| fixtures().join(name))
    );
    let features: Vec<Feature> = accepted
        .features
        .iter()
        .map(|(feature, _)| *feature)
        .collect();
    assert_eq!(features, [Feature::Browser, Feature::Desktop, Feature::Mcp]);
}

#[test]
fn spelling_does_not_change_the_definition() {
    let windows = format!("\u{feff}{}", FULL.replace('\n', "\r\n"));
    let definition = |text: &str| check_beside_fixtures(text).unwrap().definition;
    assert_eq!(definition(&windows), definition(FULL));

    let headers = "[agent]\nname = 'a'\n[perception.z]\nkind = 'web_page'\n[perception.b]\nkind = 'web_page'\n";
    let dotted =
        "agent.name = 'a'\nperception.z.kind = 'web_page'\nperception.b.kind = 'web_page'\n";
    let inline = "agent = { name = 'a' }\nperception = { z = { kind = 'web_page' }, b = { kind = 'web_page' } }";
    for text in [headers, dotted, inline] {
        assert_eq!(definition(text), definition(headers));
        assert!(definition(text).perception.keys().eq(["z", "b"]));
    }
}

#[test]
fn a_key_may_cross_plain_http_only_on_this_machine() {
    let agent = check_text("agent.name = 'a'", "agent.toml")
        .unwrap()
        .definition;
    for host in ["localhost:1", "127.0.0.1", "127.8.8.8:9", "[::1]:80"] {
        agent
            .with_model(&format!("openai:m@http://{host}/v1"))
            .unwrap();
    }
    agent
        .with_model("openai_compatible:m@http://gpu.example.com/v1")
        .unwrap();
    for host in [
        "example.com",
        "localhost.example.com",
        "192.0.2.1",
        "localhost@example.com",
        "[::ffff:127.0.0.1]",
    ] {
        assert_eq!(
            agent
                .with_model(&format!("openai:m@http://{host}"))
                .unwrap_err()
                .0[0]
                .code,
            "G403"
        );
    }
}

#[test]
fn a_chosen_model_keeps_only_the_keys_that_still_apply() {
    let priced = check_beside_fixtures(FULL).unwrap().definition;
    assert_eq!(
        priced.with_model("anthropic:claude-sonnet-5-6").unwrap(),
        priced
    );
    assert_eq!(
        priced.with_model("anthropic:another").unwrap_err().0[0].code,
        "G114"
    );

    let agent = check_beside_fixtures(&FULL.replace("max_dollars = 0.5", ""))
        .unwrap()
        .definition;
    let same = agent
        .with_model("anthropic:another")
        .unwrap()
        .model
        .clone()
        .unwrap();
    assert_eq!(
        (same.key_env(), same.max_tokens),
        (Some("MY_KEY"), Some(4096))
    );
    let other = agent
        .with_model("openai_compatible:llama3:8b@http://localhost:11434/v1")
        .unwrap()
        .model
        .clone()
        .unwrap();
    assert_eq!(
        (other.provider, other.name.as_str()),
        (Provider::OpenaiCompatible, "llama3:8b")
    );
    assert_eq!(
        (other.url(), other.key_env()),
        (Some("http://localhost:11434/v1"), None)
    );

    let refusals = ["claude", "antropic:claude", "openai_compatible:llama", ""];
    insta::assert_snapshot!(
        refusals
            .map(|choice| agent.with_model(choice).unwrap_err().to_string())
            .join("\n\n")
    );
}

#[test]
fn the_editor_schema_accepts_and_refuses_what_the_checker_does() {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler
        .add_resource("gantry:///definition", gantry_spec::schema::definition())
        .unwrap();
    let schema = compiler
        .compile("gantry:///definition", &mut schemas)
        .unwrap();
    let fits = |text: &str| {
        schemas
            .validate(&toml::from_str(text).unwrap(), schema)
            .is_ok()
    };
    assert!(fits(FULL));
    for (good, bad) in [
        ("max_steps = 40", "max_steps = 0"),
        ("headless", "hedless"),
        ("\"web_page\"", "\"page\""),
    ] {
        assert!(!fits(&FULL.replace(good, bad)), "{bad}");
    }
}

#[test]
fn a_flow_may_drag_to_a_point_or_by_an_offset_but_not_to_a_ref() {
    let agent = "[agent]\nname = 'a'\nflow = 'f.toml'\n[perception.p]\nkind = 'web_page'\n[tools.browser]\nweb_page = 'p'";
    for (to, codes) in [("+40,-10", &[][..]), ("300,200", &[]), ("e7", &["G303"])] {
        let flow = format!(
            "version = 1\n[[steps]]\ntool = 'browser_drag'\ntarget = {{ name = 'Grip' }}\nargs = {{ to = '{to}' }}"
        );
        let files = [("agent.toml".into(), agent.into()), ("f.toml".into(), flow)];
        assert_eq!(
            crate::codes_of(crate::check_files(&files, None)),
            codes,
            "{to}"
        );
    }
}

#[test]
fn a_window_or_a_lens_says_where_keys_and_the_wheel_go() {
    let agent = "agent = { name = 'a', flow = 'f.toml' }
        perception.app.kind = 'desktop_ax_tree'
        [tools.desktop]";
    let lens = "lens = 'w'
        [lenses.w]
        target = { kind = 'window', match.title_includes = 'Notes' }";
    for (lens, window) in [("", ", windowTitle = 'Notes'"), (lens, "")] {
        let flow = format!(
            "version = 1
            steps = [
                {{ tool = 'mouse_scroll', args = {{ direction = 'down'{window} }} }},
                {{ tool = 'keyboard_press', args = {{ key = 'Enter'{window} }} }},
            ]"
        );
        let files = [
            ("agent.toml".into(), format!("{agent}\n{lens}")),
            ("f.toml".into(), flow),
        ];
        assert_eq!(crate::check_files(&files, None).unwrap().warnings, []);
    }
}

#[test]
fn a_local_start_page_needs_no_entry_in_allowed_origins() {
    for url in [
        "file:///site/index.html",
        "data:text/html,a:b@c",
        "about:blank",
    ] {
        let text = format!(
            "agent.name = 'a'
            [perception.app]
            kind = 'web_page'
            url = '{url}'
            allowed_origins = ['https://app.example.com']"
        );
        assert_eq!(check_text(&text, "agent.toml").unwrap().warnings, []);
    }
}

#[test]
fn a_server_without_its_scheme_is_not_taken_for_part_of_a_models_name() {
    let agent = check_text("agent.name = 'a'", "agent.toml")
        .unwrap()
        .definition;
    for server in [
        "localhost",
        "localhost:1234/v1",
        "gpu:8080",
        "gpu.example.com/v1",
        "ftp://gpu",
    ] {
        let refusal = agent.with_model(&format!("openai:m@{server}")).unwrap_err();
        assert_eq!(refusal.0[0].code, "G007", "{server}");
    }
    for name in ["m@20260101", "m@1.5", "@cf/maker/m-3.1", "m:8b@sha256:0a1b"] {
        let chosen = agent.with_model(&format!("openai:{name}")).unwrap();
        let model = chosen.model.as_ref().unwrap();
        assert_eq!((model.name.as_str(), &model.base_url), (name, &None));
    }
}
