//! Origins, local files, scripts and secrets.

use gantry_tests::site::Site;
use gantry_tests::stand_in::{Answer, Fault, Format, StandIn};
use serde_json::json;

use super::{Driver, assert_has, assert_lacks, tables, workbench};
use crate::command::gantry;

#[test]
fn allowed_origins_holds_for_links_redirects_frames_and_popups() {
    let (site, other, bench) = (Site::start(), Site::start(), workbench());
    let outside = other.page("Outside");
    let mut driver = Driver::start(
        &bench,
        &tables(&format!("allowed_origins = [\"{}\"]", site.origin)),
    );
    let view = driver.open(&site.page(&format!(
        "<a href='{outside}'>Link</a> <a href='/redirect?to={outside}'>Redirect</a> <a href='{outside}' target=_blank>Tab</a>
        <button onclick=\"window.open('{outside}')\">Popup</button> <button onclick=\"window.open().location = '{outside}'\">Blank</button>
        <form action='{outside}' method=post><button>Post</button></form><iframe src='{outside}'></iframe>"
    )));
    assert_has(&view, "outside allowed_origins");
    for name in ["Link", "Redirect", "Tab", "Popup", "Blank", "Post"] {
        let reply = driver.click(name);
        assert!(reply.is_error, "{name}: {}", reply.text);
        assert_has(&reply.text, "outside allowed_origins");
    }
    for url in [outside.clone(), site.url(&format!("redirect?to={outside}"))] {
        assert_has(
            &driver.refused("navigate", json!({ "url": url })),
            "outside allowed_origins",
        );
    }
    assert_has(&driver.view(), "link \"Redirect\"");
    assert_lacks(&driver.view(), "other tabs");
    assert_eq!(other.requests(), [""; 0]);
}

#[test]
fn local_files_and_scripts_need_the_definitions_leave() {
    let bench = workbench();
    bench.write("site/index.html", "<a href='../private.html'>Up</a>");
    bench.write("private.html", "private words");
    let [index, private] = ["site/index.html", "private.html"]
        .map(|path| format!("file://{}", bench.path(path).display()));
    let mut driver = Driver::start(&bench, &tables(""));
    for url in [
        &private,
        &format!("view-source:{private}"),
        "chrome://version",
        "javascript:1",
    ] {
        assert_has(
            &driver.refused("navigate", json!({ "url": url })),
            "not a web address",
        );
    }
    assert_lacks(
        &driver.0.request("tools/list", json!({})).to_string(),
        "browser_evaluate",
    );

    let mut driver = Driver::start(
        &bench,
        &(tables("allowed_origins = [\"file://\"]") + "evaluate = true"),
    );
    driver.open(&index);
    assert_has(&driver.click("Up").text, "private words");
    assert_has(
        &driver.ok(
            "evaluate",
            json!({ "script": "return await Promise.resolve([1 + 1])" }),
        ),
        "[2]",
    );
    let script = "document.body.innerHTML = '<input type=password value=dummy-77>'; document.querySelector('input').value";
    assert_lacks(
        &driver.ok("evaluate", json!({ "script": script })),
        "dummy-77",
    );
    assert_has(
        &driver.refused("evaluate", json!({ "script": "nothing()" })),
        "ReferenceError",
    );
}

#[test]
fn a_secret_goes_only_to_its_origin_and_does_not_come_back() {
    let (site, other) = (Site::start(), Site::start());
    let bench = workbench().env("CARD", "4111222233334444");
    let secret = format!(
        "[secrets.card]\nenv = \"CARD\"\norigins = [\"{}\"]",
        site.origin
    );
    let mut driver = Driver::start(&bench, &(tables("") + &secret));
    let frame = other.page("<input aria-label=Theirs oninput=\"fetch('/slow?got=' + value)\">");
    driver.open(&site.page(&format!(
        "<input aria-label=Card style='position: absolute; left: 0; top: 200px; width: 300px; height: 40px'
          oninput=\"fetch('/slow?got=' + value); value = out.textContent = value.replace(/(....)/g, '$1 ')\">
        <input aria-label=Short oninput='value = value.slice(0, 7)'><p id=out></p><iframe height=50 src='{frame}'></iframe>"
    )));
    assert!(driver.fill("Theirs", "{{card}}").is_error);
    assert!(driver.fill("Short", "{{card}}").is_error);
    let typed = driver.fill("Card", "{{card}}");
    assert!(!typed.is_error, "{}", typed.text);
    assert_has(&driver.view(), "value=\"{{card}}\"");
    driver.ok("read", json!({}));
    driver.ok("find", json!({ "name": "Card" }));
    for piece in ["4111222", "4111 2222"] {
        assert_lacks(driver.0.received(), piece);
    }
    assert!(
        site.requests()
            .contains(&"/slow?got=4111222233334444".into())
    );
    assert_lacks(&other.requests().concat(), "got");

    assert_painted_over(&mut driver);
}

#[test]
fn a_secret_that_may_be_typed_anywhere_is_painted_over_where_a_page_repeats_it() {
    let (site, bench) = (Site::start(), workbench().env("CARD", "4111222233334444"));
    let secret = "[secrets.card]\nenv = \"CARD\"\ntools = [\"browser_type\"]";
    let mut driver = Driver::start(&bench, &(tables("") + secret));
    driver.open(&site.page(
        "<input aria-label=Card oninput='out.textContent = value'>
        <div id=out style='position: absolute; left: 0; top: 200px; width: 300px; height: 40px'></div>",
    ));
    assert!(!driver.fill("Card", "{{card}}").is_error);
    assert_painted_over(&mut driver);
}

#[test]
fn a_reformatted_secret_is_in_no_target_address_refusal_or_resumed_view() {
    let (site, bench) = (Site::start(), workbench().env("CARD", "4111222233334444"));
    let url = site.page(
        "<input aria-label=Card oninput=\"show(); history.replaceState(0, '', '?4111-2222-3333-4444')\">
        <button>Pay</button> <button>Keep</button>
        <script>
          const show = () => document.querySelectorAll('button').forEach((b) => b.append(' 4111 2222 3333 4444'));
          if (location.search) show();
        </script>",
    );
    let agent = format!(
        "task = \"Pay.\"\n{}[secrets.card]\nenv = \"CARD\"\norigins = [\"{}\"]\n",
        tables(&format!("url = \"{url}\"")),
        site.origin
    );

    let answers = [
        Answer::call("browser_type", json!({ "ref": "e1", "text": "{{card}}" })),
        Answer::call("browser_click", json!({ "ref": "e2" })),
    ];
    let model = StandIn::scripted(Format::Chat, answers).start();
    for fault in [None, None, Some(Fault::status(401))] {
        model.inject(fault);
    }
    bench.define(&format!("{agent}{}", model.model_table()));
    let recorded = gantry(&bench, &["run", "agent.toml", "--record", "recorded.toml"]).exits(1);
    gantry(&bench, &["resume"]).exits(0);

    bench.write(
        "flow.toml",
        "version = 1\n[[steps]]\ntool = \"browser_type\"\ntarget = { name = \"Card\" }\nargs = { text = \"{{card}}\" }\n\
         [[steps]]\ntool = \"browser_click\"\ntarget = { role = \"button\" }",
    );
    bench.define(&format!("flow = \"flow.toml\"\n{agent}"));
    let ambiguous = gantry(&bench, &["run", "agent.toml"]).exits(1);

    let journals = bench.sh("cat .gantry/runs/*/journal.jsonl");
    let leaks: Vec<_> = journals
        .lines()
        .filter(|line| line.contains("4111 2222") || line.contains("4111-2222"))
        .collect();
    assert_eq!(leaks, [""; 0]);
    recorded.says("browser_click button \"Pay {{card}}\"");
    assert_has(
        journals.split_once("\"resumed\"").unwrap().1,
        "Keep {{card}}",
    );
    ambiguous.says("Keep {{card}}");
}

/// The 300 by 40 pixels at (0, 200) are all of one colour.
#[track_caller]
fn assert_painted_over(driver: &mut Driver) {
    let picture = driver.call("screenshot", json!({})).images.remove(0);
    let pixels = image::load_from_memory(picture.data()).unwrap().into_rgb8();
    assert!(
        (0..300).all(|x| (200..240).all(|y| pixels.get_pixel(x, y) == pixels.get_pixel(0, 200)))
    );
}
