//! The example with a custom source, on counters that the test writes.

#[expect(dead_code, reason = "its `main` runs as an example")]
#[path = "../../agents/cpu_alert.rs"]
mod example;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use gantry_runtime::testing::{ScriptedModel, calls};
use serde_json::json;

#[tokio::test(flavor = "multi_thread")]
async fn the_model_is_woken_once_and_only_when_use_has_stayed_high() {
    let folder = tempfile::tempdir().unwrap();
    let (stat, next) = (folder.path().join("stat"), folder.path().join("next"));
    let write = {
        let stat = stat.clone();
        move |user: u64, idle: u64| {
            std::fs::write(
                &next,
                format!("cpu  {user} 0 0 {idle} 0 0 0 0 0 0\ncpu0 1 2 3"),
            )
            .unwrap();
            std::fs::rename(&next, &stat).unwrap();
        }
    };
    write(0, 0);
    let busy = Arc::new(AtomicBool::new(false));
    let load = Arc::clone(&busy);
    let kernel = tokio::spawn(async move {
        let (mut user, mut idle) = (0, 0);
        loop {
            let used = if load.load(Ordering::Relaxed) { 95 } else { 85 };
            (user, idle) = (user + used, idle + 100 - used);
            write(user, idle);
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    });

    let (hold, rose) = (Duration::from_secs(1), Arc::new(Mutex::new(None)));
    let rise = Arc::clone(&rose);
    let model = ScriptedModel::new()
        .call("wait", json!({ "seconds": 2, "until_change": true }))
        .respond(move |_| {
            *rise.lock().unwrap() = Some(Instant::now());
            busy.store(true, Ordering::Relaxed);
            Ok(calls([(
                "wait",
                json!({ "seconds": 60, "until_change": true }),
            )]))
        })
        .call("alert", json!({ "message": "CPU is high" }))
        .answer("Alerted.");
    let agent = example::CpuAlert {
        stat,
        hold,
        load: Mutex::default(),
    };
    let outcome = agent.agent().model(model.clone()).run(()).await.unwrap();
    kernel.abort();
    assert!(outcome.answer.is_ok());
    assert!(rose.lock().unwrap().unwrap().elapsed() >= hold);
    let transcript = model.transcript();
    let order = [
        "Nothing changed",
        "The view changed",
        "has stayed above 90% for 1 s",
        "The operator was told",
    ];
    assert!(
        order
            .map(|text| transcript.find(text).expect(text))
            .is_sorted(),
        "{transcript}"
    );
    assert!(!transcript.contains("[image"));
}
