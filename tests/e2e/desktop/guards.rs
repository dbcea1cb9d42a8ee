//! No input reaches the wrong window, with no lens at all.

use super::*;

#[test]
fn keys_need_one_named_destination_and_go_there_whoever_has_the_focus() {
    let desktop = desktop();
    let (target, thief) = (
        editor_for_keys(&desktop, "target.txt"),
        editor_for_keys(&desktop, "thief.txt"),
    );
    let mut agent = Agent::new(&desktop, &[SCREEN], "");
    assert_eq!(
        agent.status("keyboard_type", json!({ "text": "x" })),
        "destination_required"
    );
    assert_eq!(
        agent.status(
            "keyboard_type",
            json!({ "text": "x", "windowTitle": "mousepad" })
        ),
        "ambiguous_target"
    );
    assert_eq!(
        agent.status(
            "keyboard_press",
            json!({ "key": "x", "windowTitle": "absent" })
        ),
        "target_not_found"
    );
    agent.ok(
        "keyboard_type",
        json!({ "text": "mine", "windowTitle": "TARGET" }),
    );
    let listed = agent.ok("window_list", json!({})).text;
    assert!(
        listed
            .lines()
            .next()
            .unwrap()
            .ends_with("target.txt - Mousepad\" app=\"Mousepad\" active"),
        "{listed}"
    );
    assert_eq!(saved(&desktop, &target, "target.txt"), "mine");
    assert_eq!(saved(&desktop, &thief, "thief.txt"), "");
}

#[test]
fn typing_stops_when_the_focus_is_stolen_and_no_key_strays_or_stays_held() {
    let desktop = desktop();
    let (thief, target) = (
        editor_for_keys(&desktop, "thief.txt"),
        editor_for_keys(&desktop, "target.txt"),
    );
    let mut agent = Agent::new(&desktop, &[SCREEN], "");
    let text = "SHIFTED KEYS!\n".repeat(500);
    let refusal = std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("the first key", || {
                desktop
                    .xdotool(&["getwindowname", &target.window])
                    .starts_with('*')
                    .then_some(())
            });
            desktop.activate(&thief);
        });
        agent.refused(
            "keyboard_type",
            json!({ "text": text, "windowTitle": "target.txt" }),
        )
    });
    let typed = refusal["typed"].as_u64().unwrap() as usize;
    assert_eq!(refusal["remaining"], text[typed..]);
    desktop.xdotool(&["key", "a"]);
    assert_eq!(saved(&desktop, &thief, "thief.txt"), "a");
    assert_eq!(saved(&desktop, &target, "target.txt"), text[..typed]);
}

#[test]
fn no_key_strays_while_the_focus_flips_as_fast_as_it_can() {
    let desktop = desktop();
    let (thief, target) = (
        editor_for_keys(&desktop, "thief.txt"),
        editor_for_keys(&desktop, "target.txt"),
    );
    let mut agent = Agent::new(&desktop, &[SCREEN, "max_resolution = [1280, 800]\n"], "");
    let flip = [
        "windowfocus",
        &thief.window,
        "sleep",
        "0.003",
        "windowfocus",
        &target.window,
        "sleep",
        "0.03",
    ];
    let mut flipper = desktop
        .command("xdotool")
        .args(flip.repeat(150))
        .spawn()
        .unwrap();
    while flipper.try_wait().unwrap().is_none() {
        agent.0.call(
            "keyboard_type",
            json!({ "text": "k".repeat(200), "windowTitle": "target.txt" }),
        );
    }
    agent.ok(
        "keyboard_press",
        json!({ "key": "k", "windowTitle": "target.txt" }),
    );
    assert_eq!(saved(&desktop, &thief, "thief.txt"), "");
    assert!(saved(&desktop, &target, "target.txt").starts_with('k'));
}

#[test]
fn a_click_is_refused_when_its_window_has_moved_or_is_covered() {
    let desktop = desktop();
    let editor = desktop.open("a.txt");
    let mut agent = Agent::new(&desktop, &[SCREEN, EDITOR], "");
    let document = agent.document();
    desktop.place(&editor, 300, 150);
    let middle = json!({ "x": 640, "y": 400 });
    assert!(
        agent.refused("mouse_click", middle.clone())["error"]
            .as_str()
            .unwrap()
            .contains("has moved")
    );
    agent.ok("mouse_click", middle.clone());
    let cover = desktop.launch(&mut desktop.command("galculator"));
    let over =
        |agent: &mut Agent, arguments| agent.refused("mouse_click", arguments)["error"].to_string();
    desktop.place(&cover, 480, 260);
    assert!(over(&mut agent, middle).contains("covered at that point by \\\"galculator"));
    assert!(over(&mut agent, json!({ "ref": document })).contains("covered"));
    assert!(
        over(
            &mut agent,
            json!({ "x": 640, "y": 400, "windowTitle": "a.txt" })
        )
        .contains("would reach")
    );
    Agent::new(&desktop, &[FOCUSED], "").see("value=\"0\"");
    agent.ok("window_focus", json!({ "windowTitle": "a.txt" }));
    agent.ok("mouse_click", json!({ "ref": document }));
}

#[test]
fn a_modal_dialog_blocks_its_owner() {
    let desktop = desktop();
    desktop.open("a.txt");
    let mut agent = Agent::new(&desktop, &[EDITOR], "");
    let (document, menu) = (agent.document(), agent.find("menuitem", "Help"));
    agent.ok(
        "keyboard_press",
        json!({ "ref": document, "key": "ctrl+shift+s" }),
    );
    agent.see("dialog \"Save As\" modal");
    assert_eq!(
        agent.status("keyboard_type", json!({ "ref": document, "text": "x" })),
        "blocked_by_modal"
    );
    assert_eq!(
        agent.status(
            "keyboard_press",
            json!({ "windowTitle": "a.txt", "key": "x" })
        ),
        "blocked_by_modal"
    );
    assert_eq!(
        agent.status("mouse_click", json!({ "ref": menu })),
        "blocked_by_modal"
    );
    // Enter in the dialog asks whether to replace the file, and the rest must not answer that.
    std::fs::write(desktop.folder().join("b.txt"), "kept").unwrap();
    let name = agent.find("textbox", "Name:");
    agent.ok("keyboard_press", json!({ "ref": name, "key": "ctrl+a" }));
    let refusal = agent.refused(
        "keyboard_type",
        json!({ "ref": name, "text": "b.txt\n more" }),
    );
    assert!(
        refusal["error"]
            .as_str()
            .unwrap()
            .contains("must be the last character")
    );
    agent.ok("keyboard_type", json!({ "ref": name, "text": "b.txt\n" }));
    agent.see("already exists");
    assert_eq!(
        std::fs::read_to_string(desktop.folder().join("b.txt")).unwrap(),
        "kept"
    );
}

#[test]
fn a_window_that_was_closed_or_replaced_gets_nothing() {
    let desktop = desktop();
    let first = desktop.open("a.txt");
    let mut agent = Agent::new(&desktop, &[SCREEN, EDITOR], "");
    let (document, mut editor) = (agent.document(), first);
    for (tool, arguments) in [
        (
            "keyboard_type",
            json!({ "windowTitle": "a.txt", "text": "x" }),
        ),
        ("keyboard_type", json!({ "ref": document, "text": "x" })),
        ("mouse_click", json!({ "x": 640, "y": 400 })),
    ] {
        desktop.close(&editor);
        editor = desktop.open("a.txt");
        desktop.place(&editor, 300, 150);
        assert_eq!(agent.status(tool, arguments), "identity_changed");
    }
    assert_eq!(saved(&desktop, &editor, "a.txt"), "");
    desktop.close(&editor);
    assert_eq!(
        agent.status(
            "keyboard_type",
            json!({ "windowTitle": "a.txt", "text": "x" })
        ),
        "target_not_found"
    );
}

#[test]
fn a_relabelled_button_is_not_clicked() {
    let desktop = desktop();
    form(&desktop);
    let mut agent = Agent::new(&desktop, &[FOCUSED], "");
    let send = agent.find("button", "Send");
    desktop.xdotool(&["type", "Erase"]);
    Agent::new(&desktop, &[FOCUSED], "").see("button \"Erase\"");
    assert!(
        agent.refused("mouse_click", json!({ "ref": send }))["error"]
            .as_str()
            .unwrap()
            .contains("is now button \"Erase\"")
    );
}

#[test]
fn an_open_menu_that_takes_all_input_is_noticed() {
    let desktop = desktop();
    let editor = desktop.open("a.txt");
    let mut agent = Agent::new(&desktop, &[SCREEN, EDITOR], "");
    let document = agent.document();
    // The window manager's menu takes the keyboard and leaves the focus where it is.
    // It cannot open while something else holds the keyboard, as a check does for a moment.
    eventually("the menu", || {
        desktop.xdotool(&["key", "alt+space", "sleep", "0.5"]);
        let moved = agent.0.call("mouse_move", json!({ "ref": document }));
        moved.is_error
    });
    assert_eq!(
        agent.status("keyboard_press", json!({ "ref": document, "key": "c" })),
        "needs_escalation"
    );
    desktop.xdotool(&["key", "Escape"]);
    assert_eq!(saved(&desktop, &editor, "a.txt"), "");
}

#[test]
fn a_source_that_the_tools_do_not_list_is_only_watched() {
    let desktop = desktop();
    desktop.open("a.txt");
    let mut agent = Agent::new(&desktop, &[SCREEN, EDITOR], "sources = ['screen']");
    let shown = eventually("the tree", || {
        find_ref(
            &agent
                .ok("window_focus", json!({ "windowTitle": "a.txt" }))
                .text,
            "menuitem",
            "File",
        )
    });
    assert_eq!(
        agent.status("mouse_click", json!({ "ref": shown })),
        "target_not_found"
    );
}
