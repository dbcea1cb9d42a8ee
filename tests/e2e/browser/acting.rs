//! What the test pages cannot judge: refs, results, tabs, history, downloads and flows.

use gantry_tests::site::Site;
use serde_json::json;

use super::{Driver, assert_has, assert_lacks, tables, workbench};

#[test]
fn a_ref_lasts_as_long_as_its_element_and_is_never_reused() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    let url = site.page(
        "<button onclick=\"this.textContent += '!'\">Add</button><p style='margin-top: 3000px'>End",
    );
    driver.open(&url);
    let add = driver.at("Add");
    driver.ok("click", add.clone());
    driver.ok("scroll", json!({ "until": "End" }));
    assert_has(&driver.ok("click", add.clone()), "e1 button \"Add!!\"");
    assert_lacks(&driver.open(&url), "e1 ");
    assert_has(&driver.refused("click", add), "page that is gone");
    assert_has(
        &driver.refused("click", json!({ "ref": "e999" })),
        "no e999",
    );
    assert_has(
        &driver.refused("click", json!({ "ref": "Add" })),
        "not a ref",
    );
    assert_has(
        &driver.refused("click", json!({ "selector": "a" })),
        "it takes ref",
    );
}

#[test]
fn a_ref_does_not_pass_to_the_next_row_when_its_own_is_recycled() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    driver.open(&site.page(
        "<ul><li><b></b> <button>Delete</button><li><b></b> <button>Delete</button></ul><script>
        const names = ['ash', 'elm', 'oak', 'yew'], draw = () => document.querySelectorAll('b').forEach((b, i) => b.textContent = names[i]);
        onclick = () => { names.shift(); draw(); }; draw();</script>",
    ));
    driver.ok("click", json!({ "ref": "e1" }));
    assert_has(
        &driver.refused("click", json!({ "ref": "e1" })),
        "different row",
    );
    assert_has(&driver.view(), "listitem \"elm\"\n e3 button");
}

#[test]
fn double_and_right_clicks() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    driver.open(&site.page("<button ondblclick=\"out.append('twice')\" oncontextmenu=\"out.append('menu'); return false\">File</button><p id=out>"));
    assert_has(
        &driver.ok("click", json!({ "ref": "e1", "kind": "double" })),
        "twice",
    );
    assert_has(
        &driver.ok("click", json!({ "ref": "e1", "kind": "right" })),
        "menu",
    );
}

#[test]
fn history_and_pages_that_do_not_load() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    driver.open(&site.page("First"));
    driver.open(&site.page("Second"));
    assert_has(&driver.open("back"), "First");
    assert_has(&driver.open("forward"), "Second");
    driver.refused("navigate", json!({ "url": "forward" }));
    assert_has(&driver.open("/nothing"), "The server answered 404");
    assert_has(&driver.open("reload"), "The server answered 404");
    let stopped = Site::start().origin.clone();
    gantry_tests::eventually("the server stops", || {
        std::net::TcpStream::connect(&stopped["http://".len()..]).is_err()
    });
    assert_has(
        &driver.refused("navigate", json!({ "url": stopped })),
        "ERR_CONNECTION_REFUSED",
    );
    driver.open(&site.page(&format!("<a href='{stopped}'>Broken</a>")));
    assert!(driver.click("Broken").is_error);
    assert_has(
        &driver.refused("wait", json!({ "text": "never", "seconds": 1 })),
        "did not appear",
    );
}

#[test]
fn tabs_are_listed_switched_and_closed() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    let second = site.page("<title>Second</title>Over here");
    driver.open(&site.page(&format!(
        "<title>First</title><a href='{second}' target=_blank>More</a>"
    )));
    assert_has(&driver.click("More").text, "New tab \"Second\"");
    assert_has(&driver.ok("tab", json!({})), "tab #2 \"Second\"");
    assert_has(&driver.ok("tab", json!({ "title": "second" })), "Over here");
    assert_has(
        &driver.refused("click", json!({ "ref": "e1" })),
        "in the tab \"First\"",
    );
    assert_has(
        &driver.refused("tab", json!({ "title": "Third" })),
        "No tab",
    );
    assert_has(&driver.ok("tab", json!({ "close": true })), "link \"More\"");
    assert_has(&driver.ok("tab", json!({ "close": true })), "about:blank");
}

#[test]
fn downloads_are_told_and_replace_nothing() {
    let (site, bench) = (Site::start(), workbench());
    bench.write("report.csv", "mine");
    let url = site.page("<a href='/attachment?name=report.csv'>Here</a> <a href='/attachment?name=new.csv' target=_blank>There</a>");
    let mut driver = Driver::start(&bench, &tables(""));
    driver.open(&url);
    assert_has(&driver.click("Here").text, "Downloaded \"report (1).csv\"");
    assert_has(&driver.click("There").text, "Downloaded \"new.csv\"");
    assert_has(
        &driver.open("/attachment?name=direct.csv"),
        "Downloaded \"direct.csv\"",
    );
    assert_eq!(bench.read("report.csv").unwrap(), "mine");
    assert_eq!(bench.read("report (1).csv").unwrap(), "a,b\n");

    let mut driver = Driver::start(&bench, &tables("").replace("files = \".\"", ""));
    driver.open(&url);
    assert_has(&driver.click("Here").text, "was not saved");
    assert!(!bench.path("../home/Downloads/report.csv").exists());
}

#[test]
fn a_flow_acts_on_an_exact_target_or_not_at_all() {
    let (site, bench) = (Site::start(), workbench());
    let rows: String = ["1040", "104", "1041"]
        .map(|id| {
            format!(
                "<tr><td>Invoice {id}<td><button onclick=\"fetch('/slow?void={id}')\">Void</button>"
            )
        })
        .concat();
    bench.define(&format!(
        "flow = \"f.toml\"\n{}",
        tables(&format!(
            "url = \"{}\"",
            site.page(&format!("<table>{rows}</table>"))
        ))
    ));
    let run = |target: &str| {
        bench.write(
            "f.toml",
            format!("version = 1\n[[steps]]\ntool = \"browser_click\"\ntarget = {{ {target} }}"),
        );
        bench.gantry().args(["run", "agent.toml"]).output().unwrap()
    };
    for (target, cause) in [
        ("name = \"Void\"", "3 elements"),
        ("name = \"Voi\"", "nothing"),
        ("name = \"Void\", within = \"Invoice 10\"", "nothing"),
    ] {
        assert_has(&String::from_utf8_lossy(&run(target).stderr), cause);
    }
    assert!(
        run("role = \"button\", name = \"Void\", within = \"Invoice 104\"")
            .status
            .success()
    );
    assert_eq!(
        site.requests()
            .into_iter()
            .filter(|request| request.contains("void"))
            .collect::<Vec<_>>(),
        ["/slow?void=104"]
    );
}

#[test]
fn a_flow_sees_a_twin_that_is_labelled_from_outside_its_row() {
    let (site, bench) = (Site::start(), workbench());
    let rows: String = (0..1200)
        .map(|n| format!("<tr><td>Row {n}<td><button id=b{n}>Open</button>"))
        .collect();
    let url = site.page(&format!(
        "<button>Archive</button><label for=b700>Archive</label><table>{rows}</table>"
    ));
    let page = tables(&format!("url = \"{url}\""));
    bench.define(&format!("flow = \"f.toml\"\n{page}"));
    bench.write(
        "f.toml",
        "version = 1\n[[steps]]\ntool = \"browser_click\"\ntarget = { name = \"Archive\" }",
    );
    let run = bench.gantry().args(["run", "agent.toml"]).output().unwrap();
    assert_has(&String::from_utf8_lossy(&run.stderr), "2 elements");
}

#[test]
fn a_script_gives_what_its_promise_settles_to() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &(tables("") + "evaluate = true"));
    driver.open(&site.page("<p>Page"));
    for (script, value) in [
        (
            "fetch('/slow?ms=50').then((reply) => [reply.status])",
            "[200]",
        ),
        ("const n = await Promise.resolve(2); ({ n })", r#"{"n":2}"#),
        ("const n = null; n", "null"),
        ("0 / 0", "NaN"),
        ("() => document.body.remove()", "A function, which was not"),
    ] {
        let result = driver.ok("evaluate", json!({ "script": script }));
        assert!(result.starts_with(value), "{script}: {result}");
    }
    let rejected = json!({ "script": "(async () => { throw new Error('no stock') })()" });
    assert_has(&driver.refused("evaluate", rejected), "no stock");
}

#[test]
fn a_script_shows_no_password_of_a_frame_and_loses_no_work_by_waiting() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &(tables("") + "evaluate = true"));
    driver.open(&site.page(
        "<label>Notes <input></label><iframe srcdoc='<input type=password value=dummy-77>'></iframe>",
    ));
    let read = json!({ "script": "frames[0].document.querySelector('input').value" });
    assert!(driver.ok("evaluate", read).starts_with("\"••••\""));
    assert!(!driver.fill("Notes", "my draft").is_error);
    for _ in 0..2 {
        let never = json!({ "script": "new Promise(() => {})" });
        assert_has(&driver.refused("evaluate", never), "still responds");
    }
    assert_has(&driver.view(), "my draft");
}

#[test]
fn a_ref_never_comes_to_mean_another_control() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    driver.open(&site.page(
        "<h2 id=step>Address</h2><button onclick=\"step.innerText = 'Review'; innerText = 'Pay'\">Next</button>
         <button onclick=\"innerText = innerText == 'Play' ? 'Pause' : 'Play'\">Play</button>
         <p id=tags onclick=\"children[0].innerText = 'Green'; children[1].innerText = 'Blue'\">
         <button>Red</button><button>Green</button>",
    ));
    // Each pair of calls is decided on at once, and a view goes out between them.
    let [next, play, red, green] = ["Next", "Play", "Red", "Green"].map(|name| driver.at(name));
    driver.ok("click", red);
    assert_has(&driver.refused("click", green), "now reads button \"Blue\"");
    driver.ok("click", play.clone());
    assert_has(&driver.ok("click", play), "button \"Pause\"");
    driver.ok("click", next.clone());
    assert_has(&driver.refused("click", next), "now reads button \"Pay\"");
}

#[test]
fn a_result_has_what_came_by_slices_or_by_a_way_that_is_not_followed() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    driver.open(&site.page(
        "<button id=slices>Slices</button><button id=stream>Stream</button><button id=stuck>Stuck</button>
         <button id=fade>Fade</button><div id=host></div><button onclick=print()>Print</button>
         <button id=toggle role=switch aria-checked=false>Alerts</button><p id=out></p><script>
         const { port1, port2 } = new MessageChannel();
         port1.onmessage = ({ data }) => {
           for (const since = Date.now(); Date.now() < since + 5; );
           if (data) port2.postMessage(data - 1); else out.innerText = 'Rendered';
         };
         slices.onclick = () => port2.postMessage(20);
         stream.onclick = () => {
           out.innerText = 'Loading…';
           new EventSource('/slow?ms=300').onerror = () => (out.innerText = 'Streamed');
         };
         const panel = host.attachShadow({ mode: 'closed' }).appendChild(document.createElement('p'));
         fade.onclick = () => {
           panel.innerText = 'Faded in';
           panel.animate({ opacity: [0, 0, 1] }, 400);
         };
         stuck.onclick = () => (out.innerText = 'Saving…');
         const worker = new Worker(URL.createObjectURL(new Blob(['onmessage = () => setTimeout(() => postMessage(0), 800)'])));
         worker.onmessage = () => (toggle.ariaChecked = true);
         toggle.onclick = () => worker.postMessage(0);
         </script>",
    ));
    assert_has(&driver.click("Slices").text, "Rendered");
    assert_has(&driver.click("Stream").text, "Streamed");
    assert_has(&driver.click("Alerts").text, "switch \"Alerts\" checked");
    assert_has(&driver.click("Fade").text, "Faded in");
    assert_has(&driver.click("Print").text, "kept from printing");
    assert_has(&driver.click("Stuck").text, "still loading");
}

#[test]
fn a_tab_keeps_its_number_and_its_dialog_costs_the_opener_nothing() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    let popup = site.page("<title>Popup</title><script>alert('Expired')</script>");
    driver.open(&site.page(&format!(
        "<input aria-label=Note><button onclick=\"window.open('{popup}')\">Open</button>"
    )));
    driver.fill("Note", "draft");
    let clicked = driver.click("Open");
    assert!(!clicked.is_error, "{}", clicked.text);
    assert_has(&clicked.text, "\"Expired\" in tab #2");
    driver.ok("tab", json!({ "title": "2" }));
    driver.ok("dialog", json!({ "accept": true }));
    let closed = driver.ok("tab", json!({ "title": "2", "close": true }));
    assert_has(&closed, "Closed \"Popup\"");
    assert_has(&closed, "value=\"draft\"");
}

#[test]
fn a_bare_point_in_a_frame_is_clicked() {
    let (site, elsewhere, bench) = (Site::start(), Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    for host in [&site, &elsewhere] {
        let map = host.page(
            "<p id=out></p><script>onclick = ({ x, y }) => (out.innerText = `At ${x},${y}`)</script>",
        );
        driver.open(&site.page(&format!(
            "<iframe src='{map}' style='position: absolute; left: 600px; top: 300px; border: 0'></iframe>"
        )));
        driver.ok("screenshot", json!({}));
        let clicked = driver.ok("click", json!({ "x": 700, "y": 400 }));
        assert_has(&clicked, "At 100,100");
    }
}

#[test]
fn a_picker_with_no_file_input_is_named_as_the_cause() {
    let (site, bench) = (Site::start(), workbench());
    bench.write("a.txt", "a");
    let mut driver = Driver::start(&bench, &tables(""));
    driver.open(&site.page("<button onclick=showOpenFilePicker()>Pick</button>"));
    let upload = json!({ "ref": driver.at("Pick")["ref"], "paths": ["a.txt"] });
    assert_has(&driver.refused("upload", upload), "without a file input");
}

#[test]
fn a_call_that_was_sent_with_a_refused_one_is_not_run() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    driver.open(&site.page(
        "<button disabled>Attach</button><button onclick=\"innerText = 'Sent'\">Send</button>",
    ));
    let [attach, send] = ["Attach", "Send"].map(|name| driver.at(name));
    let first = json!({ "name": "browser_click", "arguments": attach });
    driver.0.post("tools/call", first);
    assert_has(&driver.refused("click", send.clone()), "not run");
    assert_has(&driver.ok("click", send), "\"Sent\"");
}
