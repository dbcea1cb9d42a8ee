//! Lenses on real windows.

use std::sync::atomic::{AtomicBool, Ordering};

use super::*;

#[test]
fn a_lens_follows_its_window_through_focus_title_dialog_and_replacement() {
    let desktop = desktop();
    let thief = desktop.open("thief.txt");
    let editor = desktop.open("a.txt");
    desktop.place(&editor, 0, 0);
    let mut agent = Agent::new(&desktop, &[SCREEN], "");
    // Both titles match, and the focused window wins.
    let lens = agent.register("MOUSEPAD", json!({}));
    let listed = json_of(&agent.ok("perception_list", json!({})));
    assert!(
        listed["lenses"][0]["target"]
            .as_str()
            .unwrap()
            .starts_with(&format!("window:{} (", editor.window))
    );
    assert_eq!(
        (&listed["count"], &listed["lenses"][0]["fluentCount"]),
        (&json!(1), &json!(7))
    );
    let mut calm = eventually("calm", || {
        Some(agent.read(&lens)).filter(|read| read["attention"] == "ok")
    });
    calm["seq"] = 0.into();
    calm["latest"]["target"]["title"] = "a.txt".into();
    calm["latest"]["target"]["confidence"] = 0.into();
    insta::assert_json_snapshot!(calm);

    let typed = json_of(&agent.ok("keyboard_type", json!({ "lensId": lens, "text": "mine" })));
    assert_eq!(
        typed["post"]["perception"]["changed"],
        json!(["title changed"])
    );

    desktop.activate(&thief);
    let blocked = agent.refused("keyboard_type", json!({ "lensId": lens, "text": "stray" }));
    assert_eq!(
        (&blocked["code"], &blocked["lensId"]),
        (&json!("GuardFailed"), &lens)
    );
    assert_eq!(blocked["guard"]["kind"], "safe.keyboardTarget");
    assert_eq!(
        blocked["post"]["perception"]["canAct"],
        json!({ "keyboard": false, "mouse": true })
    );
    for (x, y, reason) in [
        (900, 600, "outside the window"),
        (600, 400, "covers the screen point"),
    ] {
        let blocked = agent.refused("mouse_click", json!({ "lensId": lens, "x": x, "y": y }));
        assert!(
            blocked["guard"]["reason"]
                .as_str()
                .unwrap()
                .contains(reason),
            "{blocked}"
        );
    }
    let drag = json!({ "lensId": lens, "x": 50, "y": 300, "toX": 900, "toY": 600 });
    assert_eq!(
        agent.refused("mouse_drag", drag)["guard"]["kind"],
        "safe.clickCoordinates"
    );
    agent.ok("mouse_click", json!({ "lensId": lens, "x": 50, "y": 300 }));

    agent.ok("keyboard_press", json!({ "lensId": lens, "key": "ctrl+o" }));
    eventually("the dialog", || {
        (agent.read(&lens)["latest"]["target"]["modalAbove"] == true).then_some(())
    });
    assert!(
        agent
            .refused("keyboard_press", json!({ "lensId": lens, "key": "x" }))
            .to_string()
            .contains("a dialog lies above")
    );

    desktop.close(&editor);
    let replacement = desktop.open("a.txt");
    let lost = &agent.refused("keyboard_type", json!({ "lensId": lens, "text": "stray" }))["post"]
        ["perception"];
    assert_eq!(
        (&lost["attention"], &lost["rebindSuggestion"]["lensId"]),
        (&json!("identity_changed"), &lens)
    );
    assert_eq!(saved(&desktop, &replacement, "a.txt"), "");
    assert_eq!(saved(&desktop, &thief, "thief.txt"), "");
    agent.ok("perception_forget", json!({ "lensId": lens }));
    assert_eq!(
        agent.refused("keyboard_type", json!({ "lensId": lens, "text": "x" }))["code"],
        "LensNotFound"
    );
}

#[test]
fn under_warn_the_action_runs_in_the_lens_s_window_and_shows_the_failure() {
    let desktop = desktop();
    let (editor, thief) = (
        editor_for_keys(&desktop, "a.txt"),
        editor_for_keys(&desktop, "thief.txt"),
    );
    let mut agent = Agent::new(&desktop, &[SCREEN], "");
    let lens = agent.register("a.txt", json!({ "guardPolicy": "warn" }));
    let envelope = &json_of(&agent.ok("keyboard_type", json!({ "lensId": lens, "text": "mine" })))
        ["post"]["perception"];
    assert_eq!(
        (
            &envelope["attention"],
            &envelope["guards"]["safe.keyboardTarget"]
        ),
        (&json!("guard_failed"), &json!(false))
    );
    assert_eq!(saved(&desktop, &editor, "a.txt"), "mine");
    assert_eq!(saved(&desktop, &thief, "thief.txt"), "");
}

#[test]
fn a_declared_lens_binds_on_first_use_and_cannot_be_weakened() {
    let desktop = desktop();
    let other = editor_for_keys(&desktop, "other.txt");
    let declared = "lens = 'own'\n[lenses.own]\ntarget = { kind = 'window', match = { title_includes = 'a.txt' } }";
    let mut agent = Agent::new(&desktop, &[SCREEN], declared);
    let stray = json!({ "windowTitle": "other.txt", "text": "stray" });
    assert_eq!(
        agent.refused("keyboard_type", stray.clone())["code"],
        "TargetNotFound"
    );
    let editor = editor_for_keys(&desktop, "a.txt");
    agent.ok("keyboard_type", json!({ "text": "mine" }));
    let lax = agent.register("other.txt", json!({ "guardPolicy": "warn", "guards": [] }));
    for arguments in [stray, json!({ "lensId": lax, "text": "stray" })] {
        assert_eq!(
            agent.refused("keyboard_type", arguments)["lensId"],
            "perc-1"
        );
    }
    assert_eq!(
        agent.refused("perception_forget", json!({ "lensId": "perc-1" }))["code"],
        "LensDeclared"
    );
    assert_eq!(saved(&desktop, &editor, "a.txt"), "mine");
    assert_eq!(saved(&desktop, &other, "other.txt"), "");
}

#[test]
fn a_moving_window_is_settling_and_a_frozen_one_goes_stale() {
    let desktop = desktop();
    let app = form(&desktop);
    let mut agent = Agent::new(&desktop, &[SCREEN], "");
    let strict = agent.register("form", json!({}));
    let lax = agent.register("form", json!({ "guards": ["target.identityStable"] }));
    let moving = AtomicBool::new(true);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let step = |x| ["windowmove", &app.window, x, "100", "sleep", "0.02"];
            let steps = [step("100"), step("110")].concat().repeat(10);
            eventually("the checks", || {
                desktop.xdotool(&steps);
                (!moving.load(Ordering::Relaxed)).then_some(())
            });
        });
        eventually("settling", || {
            (agent.read(&lax)["attention"] == "settling").then_some(())
        });
        eventually("an unstable rectangle", || {
            (agent.read(&strict)["guards"]["stable.rect"] == false).then_some(())
        });
        moving.store(false, Ordering::Relaxed);
    });
    let critical = agent.register("form", json!({ "salience": "critical" }));
    let calm = eventually("calm", || {
        Some(agent.read(&critical)).filter(|read| read["attention"] == "ok")
    });
    assert_eq!(
        calm["latest"]["target"]["focusedElement"],
        json!({ "name": "Token", "controlType": "textbox" })
    );
    app.signal("STOP");
    assert_eq!(agent.read(&critical)["attention"], "stale");
}
