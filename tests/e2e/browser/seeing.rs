//! Views, reading and pictures.

use gantry_tests::oracle::{self, Agreement};
use gantry_tests::site::Site;
use serde_json::json;

use super::{Driver, assert_has, assert_lacks, tables, workbench};

const SHOP: &str = r#"<title>Shop</title><nav><a href="/cart" aria-current="page">Cart</a></nav><h1>Backups</h1>
<p>Kept for <b>30</b> days, as the <a href="/terms">terms</a> say.</p>
<table><tr><th>Name<th>Note<th>Size<th></tr><tr><td>staging-old<td><td>2 GB<td><button>Delete</button></tr></table>
<label>Email <input value="a@b.c" autofocus></label> <input type="password" aria-label="Key" value="dummy" required>
<input placeholder="Search" type="search"> <label><input type="checkbox" checked> Notify</label>
<select aria-label="Plan"><option>Free<option selected>Team</select> <button disabled>Pay</button>
<button aria-label="Close" aria-expanded="false">Later</button> <progress value="0.5"></progress> <img alt="Logo" width="20" height="20">
<ol><li>Pick<li>Wait <button>Skip</button></ol><pre>a
  b</pre><div style="height: 40px; overflow: auto"><p style="height: 160px; margin: 0">Log</p></div>
<iframe title="Help" height="60" srcdoc="<button>Ask</button>"></iframe><p style="margin-top: 2000px">Far below</p><p hidden>unseen</p>"#;

#[test]
fn a_page_as_viewed_found_and_read() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    driver.open(&site.page(SHOP));
    let table = driver.at("staging-old");
    let shown = [
        driver.view(),
        driver.ok("find", json!({ "name": "far" })),
        driver.ok("read", json!({})),
        driver.ok("read", table),
    ];
    insta::assert_snapshot!(shown.join("\n\n").replace(&site.origin, "SITE"));
}

#[test]
fn a_long_page_is_read_in_pages_that_lose_nothing() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    driver.open(
        &site.page(
            &(0..1500)
                .map(|n| format!("<p>Paragraph {n}."))
                .collect::<String>(),
        ),
    );
    let text: String = (1..=3)
        .map(|page| driver.ok("read", json!({ "page": page })))
        .collect();
    assert_has(&text, "(page 3 of 3)");
    assert!((0..1500).all(|n| text.matches(&format!(" Paragraph {n}.")).count() == 1));
    assert_has(
        &driver.refused("read", json!({ "page": 4 })),
        "only 3 pages",
    );
}

/// A sheet from another origin cannot be read, which leaves a view none of its shortcuts.
#[test]
fn shortcuts_change_nothing_in_a_view() {
    let (docs, elsewhere) = (Site::serving(oracle::rust_docs()), Site::start());
    let bench = workbench();
    let mut driver = Driver::start(&bench, &(tables("") + "evaluate = true"));
    let add_sheet = format!(
        "new Promise((done) => {{
           const link = Object.assign(document.createElement('link'), {{ rel: 'stylesheet', href: '{}' }});
           link.onload = link.onerror = () => {{ try {{ done(link.sheet.cssRules) }} catch ({{ name }}) {{ done(name) }} }};
           document.head.append(link);
         }})",
        elsewhere.url("unreadable.css")
    );
    for (page, screens) in [
        ("std/index.html", 0),
        ("std/index.html", 4),
        ("std/fs/struct.File.html", 2),
        ("book/ch03-02-data-types.html", 3),
    ] {
        driver.open(&format!("{}?{screens}", docs.url(page)));
        for _ in 0..screens {
            driver.ok("scroll", json!({}));
        }
        let quick = driver.view();
        let added = driver.ok("evaluate", json!({ "script": add_sheet }));
        assert_has(&added, "SecurityError");
        assert_eq!(quick, driver.view(), "{page}, {screens} screens down");
    }
}

#[test]
fn roles_and_names_agree_with_chromiums_accessibility_tree() {
    let (docs, site, bench) = (
        Site::serving(oracle::rust_docs()),
        Site::start(),
        workbench(),
    );
    let mut gantry = bench.serve(oracle::DEFINITION).0;
    let mut agreement = Agreement::default();
    for page in [
        "index.html",
        "std/index.html",
        "std/fs/struct.File.html",
        "book/ch03-02-data-types.html",
        "reference/items/traits.html",
        "cargo/index.html",
    ] {
        agreement.compare(&mut gantry, &docs.url(page), 3);
    }
    assert!(
        agreement.agreed > 400 && agreement.share() >= 0.98,
        "{agreement:#?}"
    );

    let mut agreement = Agreement::default();
    agreement.compare(&mut gantry, &site.url("names/index.html"), 1);
    assert!(
        agreement.agreed > 40 && agreement.differences.is_empty(),
        "{agreement:#?}"
    );
}

const CANVAS: &str = r#"<p id=out>Nothing yet</p><canvas width=800 height=400 style="position: absolute; left: 600px; top: 300px"
onclick="out.textContent = `Hit ${Math.round(event.offsetX / 10)},${Math.round(event.offsetY / 10)}`"></canvas>
<button onclick="setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<div style=&quot;position: fixed; inset: 0&quot;><button>Ad</button></div>'))">Cover</button>"#;

#[test]
fn each_perception_mode_sends_images_when_it_should() {
    let (site, bench) = (Site::start(), workbench());
    let (text, canvas) = (site.page("<button>Go</button>"), site.page(CANVAS));
    for (mode, expected) in [("axtree", [0, 0]), ("auto", [0, 1]), ("vision", [1, 1])] {
        let mut driver = Driver::start(
            &bench,
            &format!("perception_mode = \"{mode}\"\n{}", tables("")),
        );
        let replies = [&text, &canvas].map(|url| driver.call("navigate", json!({ "url": url })));
        assert_eq!(
            replies.each_ref().map(|reply| reply.images.len()),
            expected,
            "{mode}"
        );
        assert_has(&replies[0].text, "button \"Go\"");
        let tools = driver.0.request("tools/list", json!({})).to_string();
        assert_eq!(tools.contains("browser_screenshot"), mode != "axtree");
        if let [image] = &replies[0].images[..] {
            let pixels = image::load_from_memory(image.data()).unwrap().into_rgb8();
            assert!(
                pixels.pixels().any(|pixel| pixel.0 == [200, 0, 110]),
                "the ref is not marked"
            );
        }
    }
}

#[test]
fn an_empty_canvas_is_pictured_only_if_it_takes_clicks() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(&bench, &tables(""));
    for (script, images) in [
        ("", 0),
        ("c.getContext('2d')", 0),
        ("c.getContext('2d').fillRect(9, 9, 1, 1)", 1),
        ("c.addEventListener('pointerdown', () => {})", 1),
    ] {
        let url = site.page(&format!(
            "<canvas id=c width=1200 height=700></canvas><script>{script}</script>"
        ));
        let reply = driver.call("navigate", json!({ "url": url }));
        assert_eq!(reply.images.len(), images, "{script}");
    }
}

#[test]
fn a_point_of_a_shrunken_image_is_clicked_unless_it_has_been_covered() {
    let (site, bench) = (Site::start(), workbench());
    let mut driver = Driver::start(
        &bench,
        &tables("viewport = [2560, 1440]\nvision_mode = \"low\""),
    );
    driver.open(&site.page("<p>Only text"));
    assert_has(
        &driver.refused("click", json!({ "x": 5, "y": 5 })),
        "screenshot",
    );
    let opened = driver.call("navigate", json!({ "url": site.page(CANVAS) }));
    assert_eq!(opened.images[0].size(), (1280, 720));
    assert_has(
        &driver.ok("click", json!({ "x": 400, "y": 200 })),
        "Hit 20,10",
    );
    driver.refused("click", json!({ "x": 4000, "y": 200 }));
    driver.click("Cover");
    assert_lacks(
        &driver.refused("click", json!({ "x": 500, "y": 200 })),
        "Hit 40",
    );
}

#[test]
fn a_pdf_is_sent_as_an_image() {
    let bench = workbench();
    let objects = "1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj 3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]>>endobj";
    bench.write(
        "a.pdf",
        format!("%PDF-1.1\n{objects}\ntrailer<</Root 1 0 R>>"),
    );
    let site = Site::serving(bench.path(""));
    let mut driver = Driver::start(&bench, &tables(""));
    let reply = driver.call("navigate", json!({ "url": site.url("a.pdf") }));
    assert_eq!(
        (reply.is_error, reply.images.len()),
        (false, 1),
        "{}",
        reply.text
    );
    assert_has(&reply.text, " embed");
    assert_has(&driver.refused("read", json!({})), "only in its picture");
    assert_has(&driver.ok("scroll", json!({})), "Turned the wheel");
}
