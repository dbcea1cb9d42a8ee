//! Clicks and keys that arrive.

use super::*;

const UNICODE: &str = "Hello, \"Wörld\"! <a|b> ß É\n\tПривет 日本語のテキストをたくさん入力して確認しますね今日は晴れ 😀 e\u{301}\n\nend";

#[test]
fn a_new_file_is_written_and_saved_through_menus_and_a_dialog() {
    let desktop = desktop();
    desktop.launch(desktop.command("mousepad").arg("--disable-server"));
    let lens = "lens = 'own'\n[lenses.own]\ntarget = { kind = 'window', match = { title_includes = 'mousepad' } }";
    let mut agent = Agent::new(&desktop, &[EDITOR], lens);
    let document = agent.document();
    agent.ok("keyboard_type", json!({ "ref": document, "text": UNICODE }));
    agent.click("menuitem", "File");
    agent.click("menuitem", "Save As...");
    let (name, file) = (
        agent.find("textbox", "Name:"),
        desktop.folder().join("new.txt"),
    );
    assert_eq!(
        agent.refused("keyboard_type", json!({ "text": "stray" }))["code"],
        "GuardFailed"
    );
    agent.ok("keyboard_press", json!({ "ref": name, "key": "ctrl+a" }));
    agent.ok(
        "keyboard_type",
        json!({ "ref": name, "text": format!("{}\n", file.display()) }),
    );
    agent.see("new.txt - Mousepad");
    assert_eq!(std::fs::read_to_string(file).unwrap(), UNICODE);
}

#[test]
fn any_text_arrives_as_keys_and_leaves_the_keyboard_as_it_was() {
    let desktop = desktop();
    let editor = editor_for_keys(&desktop, "a.txt");
    let layout = || {
        desktop
            .command("xmodmap")
            .arg("-pke")
            .output()
            .unwrap()
            .stdout
    };
    desktop.xdotool(&["key", "Caps_Lock"]);
    let spare = |layout: Vec<u8>| {
        String::from_utf8(layout)
            .unwrap()
            .lines()
            .filter(|line| line.ends_with('='))
            .count()
    };
    let before = spare(layout());
    let mut agent = Agent::new(&desktop, &[SCREEN], "");
    agent.ok(
        "keyboard_type",
        json!({ "windowTitle": "a.txt", "text": UNICODE }),
    );
    assert_eq!(spare(layout()), before);
    desktop.xdotool(&["key", "x", "Caps_Lock"]);
    assert_eq!(saved(&desktop, &editor, "a.txt"), format!("{UNICODE}X"));
}

#[test]
fn a_sum_is_done_by_tree_at_any_display_scale() {
    for scale in ["1", "2"] {
        let desktop = desktop();
        desktop.launch(desktop.command("galculator").env("GDK_SCALE", scale));
        let mut agent = Agent::new(&desktop, &[FOCUSED], "");
        for key in ["3", "5", "+", "7", "="] {
            agent.click("button", key);
        }
        agent.see("value=\"42\"");
        agent.click("menuitem", "View");
        agent.click("menuitemradio", "Scientific Mode");
        agent.see("button \"sin\"");
    }
}

#[test]
fn a_sum_is_done_by_coordinates_on_a_downscaled_image_of_a_second_monitor() {
    let desktop = TestDesktop::start(2000, 800);
    for (name, place) in [
        ("left", "720/200x800/200+0+0"),
        ("right", "1280/300x800/200+720+0"),
    ] {
        assert!(
            desktop
                .command("xrandr")
                .args(["--setmonitor", name, place, "none"])
                .status()
                .unwrap()
                .success()
        );
    }
    let calculator = desktop.launch(&mut desktop.command("galculator"));
    desktop.place(&calculator, 1100, 200);
    let mut agent = Agent::new(
        &desktop,
        &[
            SCREEN,
            "monitor = 1\nmax_resolution = [640, 640]\n",
            FOCUSED,
        ],
        "",
    );
    // The window is whatever is not the black desktop; its keypad has five columns and, from the bottom, even rows.
    let image = pixels(&agent.see("sqrt"));
    assert_eq!(image.dimensions(), (640, 400));
    let lit: Vec<_> = image
        .enumerate_pixels()
        .filter(|pixel| pixel.2.0[0] > 100)
        .map(|pixel| (pixel.0, pixel.1))
        .collect();
    let ((left, _), (right, bottom)) = (lit[0], lit[lit.len() - 1]);
    for (column, row) in [(2, 1), (1, 2), (3, 0), (0, 3), (4, 0)] {
        let (x, y) = (
            left + (right - left) * (2 * column + 1) / 10,
            bottom - 10 - 20 * row,
        );
        agent.ok(
            "mouse_click",
            json!({ "x": x, "y": y, "windowTitle": "galculator" }),
        );
    }
    agent.see("value=\"42\"");
    assert_eq!(
        agent.status("mouse_click", json!({ "x": 640, "y": 10 })),
        "unsafe_coordinates"
    );
}

#[test]
fn a_file_is_edited_and_saved_by_coordinates_on_a_downscaled_image() {
    let desktop = desktop();
    std::fs::write(desktop.folder().join("a.txt"), "first").unwrap();
    editor_for_keys(&desktop, "a.txt");
    let mut agent = Agent::new(&desktop, &[SCREEN, "max_resolution = [640, 400]\n"], "");
    agent.see("a.txt");
    agent.ok("mouse_click", json!({ "x": 320, "y": 250 }));
    agent.ok(
        "keyboard_type",
        json!({ "windowTitle": "a.txt", "text": "\nsecond" }),
    );
    agent.ok(
        "keyboard_press",
        json!({ "windowTitle": "a.txt", "key": "Ctrl+S" }),
    );
    eventually("the file", || {
        (std::fs::read_to_string(desktop.folder().join("a.txt")).ok()? == "first\nsecond")
            .then_some(())
    });
}

#[test]
fn every_kind_of_control_can_be_worked() {
    let desktop = desktop();
    form(&desktop);
    let mut agent = Agent::new(&desktop, &[FOCUSED], "");
    assert!(
        agent
            .click("checkbox", "Remember me")
            .text
            .contains("checkbox \"Remember me\" checked")
    );
    agent.click("combobox", "Plan");
    agent.click("menuitem", "Team");
    agent.see("combobox \"Plan\" value=\"Team\"");
    agent.click("cell", "production");
    agent.see("cell \"production\" selected");
    let (slider, size) = (
        agent.find("slider", "Level"),
        agent.find("columnheader", "Size"),
    );
    agent.ok(
        "mouse_scroll",
        json!({ "ref": slider, "direction": "right", "amount": 1 }),
    );
    agent.ok("mouse_drag", json!({ "ref": slider, "to": size }));
    assert!(!agent.see("slider").text.contains("\"Level\" value=\"0\""));
    let code = agent.find("textbox", "Code");
    agent.ok("keyboard_type", json!({ "ref": code, "text": "old" }));
    agent.ok("mouse_click", json!({ "ref": code, "count": 3 }));
    agent.ok("keyboard_type", json!({ "ref": code, "text": "new" }));
    agent.see("value=\"new\"");
}

#[test]
fn what_cannot_work_is_an_error() {
    let desktop = desktop();
    form(&desktop);
    let mut agent = Agent::new(&desktop, &[FOCUSED], "");
    let (code, delete) = (
        agent.find("textbox", "Code"),
        agent.find("button", "Delete"),
    );
    for (tool, arguments, cause) in [
        (
            "keyboard_type",
            json!({ "ref": code, "text": "12345678" }),
            "did not take the text",
        ),
        (
            "keyboard_type",
            json!({ "ref": code, "text": "a\u{0}" }),
            "U+0000",
        ),
        (
            "keyboard_press",
            json!({ "ref": code, "key": "ctrl+nothing" }),
            "is not a key",
        ),
        ("mouse_click", json!({ "ref": delete }), "is disabled"),
        ("mouse_click", json!({ "ref": "e1" }), "target_not_found"),
        ("mouse_click", json!({ "ref": code, "x": 1 }), "give either"),
        (
            "mouse_click",
            json!({ "x": 1, "y": 1, "window": "form" }),
            "has no",
        ),
        (
            "mouse_click",
            json!({ "x": 1, "y": 1 }),
            "destination_required",
        ),
    ] {
        let reply = agent.0.call(tool, arguments);
        assert!(
            reply.is_error && reply.text.contains(cause),
            "{cause}: {}",
            reply.text
        );
    }
}
