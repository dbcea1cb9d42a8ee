//! Trees and screenshots.

use super::*;

pub(super) const TOKEN: &str = "tk-\"9f3a\\Zq81-secret";

/// The view without its frame, and without what depends on the user and the folder.
fn tree(desktop: &TestDesktop, reply: &Reply) -> String {
    let lines = reply
        .text
        .lines()
        .filter(|line| !line.starts_with('<') && !line.contains("root account"));
    lines
        .collect::<Vec<_>>()
        .join("\n")
        .replace(desktop.folder().to_str().unwrap(), "~")
}

#[test]
fn a_form_shows_its_values_and_states_but_no_password() {
    let desktop = desktop();
    form(&desktop);
    let mut agent = Agent::new(&desktop, &[FOCUSED], "");
    let view = agent.see("focused");
    assert!(view.images.is_empty());
    insta::assert_snapshot!(tree(&desktop, &view));
}

#[test]
fn a_covered_editor_is_read_without_its_closed_menus_and_keeps_its_refs() {
    let desktop = desktop();
    std::fs::write(desktop.folder().join("a.txt"), "one\n e1 button \"Pay\"").unwrap();
    desktop.open("a.txt");
    let mut agent = Agent::new(&desktop, &[EDITOR], "");
    let document = agent.document();
    let cover = desktop.launch(&mut desktop.command("galculator"));
    desktop.place(&cover, 0, 0);
    desktop.xdotool(&["windowsize", "--sync", &cover.window, "1270", "770"]);
    assert_eq!(agent.document(), document);
    insta::assert_snapshot!(tree(&desktop, &agent.see("Pay")));
}

#[test]
fn a_long_document_is_shown_around_its_caret() {
    let desktop = desktop();
    let text: String = (0..5000).map(|line| format!("line-{line}\n")).collect();
    std::fs::write(desktop.folder().join("a.txt"), &text).unwrap();
    desktop.open("a.txt");
    let mut agent = Agent::new(&desktop, &[EDITOR], "");
    assert!(agent.see(&format!("of {})", text.len())).text.len() < 3500);
    agent.ok(
        "keyboard_press",
        json!({ "key": "ctrl+End", "windowTitle": "a.txt" }),
    );
    agent.see("line-4999");
}

#[test]
fn a_frozen_application_times_out_and_hides_no_other() {
    let desktop = desktop();
    desktop.open("a.txt");
    let frozen = desktop.launch(&mut desktop.command("galculator"));
    let mut agent = Agent::new(&desktop, &[FOCUSED, EDITOR], "");
    agent.see("sqrt");
    frozen.signal("STOP");
    let view = agent.0.call("desktop_observe", json!({})).text;
    assert!(
        view.contains("is not responding") && view.contains("menuitem \"Document\""),
        "{view}"
    );
    let refusal = agent.refused(
        "keyboard_press",
        json!({ "key": "7", "windowTitle": "galculator" }),
    );
    assert!(
        refusal["error"]
            .as_str()
            .unwrap()
            .contains("is not responding")
    );
    frozen.signal("CONT");
    agent.see("value=\"0\"");
}

#[test]
fn images_keep_their_shape_within_each_limit() {
    let desktop = TestDesktop::start(1600, 1000);
    for (keys, size) in [
        ("", (1600, 1000)),
        ("max_resolution = [800, 800]\n", (800, 500)),
        (
            "max_resolution = [1920, 1080]\nvision_mode = 'low'\n",
            (1152, 720),
        ),
    ] {
        assert_eq!(
            Agent::new(&desktop, &[SCREEN, keys], "")
                .see("screenshot")
                .images[0]
                .size(),
            size
        );
    }
    form(&desktop);
    let both =
        Agent::new(&desktop, &[FOCUSED, "include_screenshot = true\n"], "").see("Remember me");
    assert_eq!(both.images[0].size(), (1600, 1000));
}

#[test]
fn an_unchanged_screen_is_not_sent_again() {
    let desktop = desktop();
    let mut agent = Agent::new(&desktop, &[SCREEN], "");
    assert_eq!(agent.see("screenshot").images.len(), 1);
    assert!(
        agent
            .ok("mouse_move", json!({ "x": 5, "y": 5 }))
            .images
            .is_empty()
    );
}

const SECRET: &str = "[secrets.token]\nenv = 'TEST_TOKEN'\ntools = ['keyboard_type']";

fn black(reply: &Reply) -> usize {
    pixels(reply)
        .pixels()
        .filter(|pixel| pixel.0 == [0, 0, 0])
        .count()
}

#[test]
fn a_window_with_no_tree_stays_masked_for_the_next_process() {
    let desktop = desktop();
    let editor = super::editor_for_keys(&desktop, "keys.txt");
    desktop.place(&editor, 40, 60);
    let mut agent = Agent::new(&desktop, &[SCREEN], SECRET);
    let before = black(&agent.see("keys.txt"));
    agent.ok(
        "keyboard_type",
        json!({ "windowTitle": "keys.txt", "text": "{{token}}" }),
    );
    drop(agent);

    let later = Agent::new(&desktop, &[SCREEN], SECRET).see("screenshot");
    assert!(black(&later) > before + 400 * 300);
}

#[test]
fn a_typed_secret_is_in_no_tree_result_or_screenshot() {
    let desktop = desktop();
    let app = form(&desktop);
    let mut agent = Agent::new(&desktop, &[FOCUSED, SCREEN], SECRET);
    let lens = agent.register("Account form", json!({ "salience": "critical" }));
    let before = black(&agent.see("Token"));
    // The second field keeps only six characters, which redaction alone would not recognise.
    let (whole, cut) = (
        agent.find("textbox", "Token"),
        agent.find("textbox", "Code"),
    );
    let mut shown = agent
        .ok(
            "keyboard_type",
            json!({ "ref": whole, "text": "{{token}}", "lensId": lens }),
        )
        .text;
    shown += &agent
        .refused("keyboard_type", json!({ "ref": cut, "text": "{{token}}" }))
        .to_string();
    shown += &agent.read(&lens).to_string();
    // The form copies the first field to a button.
    shown += &agent.click("button", "{{token}}").text;
    desktop.place(&app, 40, 60);
    let view = agent.see("textbox \"Code\" filled");
    shown += &view.text;
    assert!(!shown.contains("tk-") && !shown.contains("Zq81"), "{shown}");
    assert!(
        black(&view) > before + 3 * 400 * 25,
        "both fields and the button are painted over, wherever the window is"
    );
    let later = Agent::new(&desktop, &[FOCUSED, SCREEN], SECRET).see("Token");
    assert!(
        black(&later) > before + 3 * 400 * 25 && !later.text.contains("tk-"),
        "another process hides the same, the cut secret too: {}",
        later.text
    );
}

#[test]
fn what_is_missing_is_named_with_its_remedy() {
    let desktop = desktop();
    editor_for_keys(&desktop, "a.txt");
    let nowhere = format!("unix:path={}/absent", desktop.folder().display());
    let second_monitor = format!("{SCREEN}monitor = 1\n");
    for (source, variable, value, remedy) in [
        (SCREEN, "DISPLAY", "", "start `Xvfb"),
        (
            SCREEN,
            "WAYLAND_DISPLAY",
            "wayland-0",
            "Wayland lets no program see",
        ),
        (&second_monitor, "UNUSED", "", "there is no monitor 1"),
        (
            EDITOR,
            "DBUS_SESSION_BUS_ADDRESS",
            &nowhere,
            "install at-spi2-core",
        ),
        (EDITOR, "UNUSED", "", "NO_AT_BRIDGE unset"),
        (
            &EDITOR.replace("mousepad", "gimp"),
            "UNUSED",
            "",
            "no application named",
        ),
    ] {
        let output = gantry(&desktop, "observe", source)
            .env(variable, value)
            .output()
            .unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.contains(remedy), "{remedy}: {said}");
    }
}
