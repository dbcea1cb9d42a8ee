//! The example in `examples/django`, against real Django.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Stdio};

use gantry_tests::stand_in::{Answer, Conversation, Format, StandIn};
use gantry_tests::workbench::Workbench;
use gantry_view::ref_of;
use serde_json::json;

use super::{Ran, gantry, workbench};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/django");
/// Made by `scripts/install-deps test`.
const PYTHON: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../target/django/bin/python");
const INPUTS: [&str; 6] = [
    "title",
    "author",
    "shelf",
    "published",
    "language",
    "copies",
];
const BOOKS: &str = "
import sqlite3
for row in sqlite3.connect('catalog.db').execute('''
    select title, a.name, shelf, published, l.name, copies, on_sale from catalog_book b
    join catalog_author a on a.id = author_id
    left join catalog_book_languages x on x.book_id = b.id
    left join catalog_language l on l.id = x.language_id
    left join catalog_delivery d on d.book_id = b.id order by b.id'''):
    print(*row, sep='|')";

/// The example's server on a free port, and its agent aimed there.
struct Catalog {
    bench: Workbench,
    server: Child,
}

impl Catalog {
    fn start(model_table: &str) -> Self {
        let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
        let port = free.unwrap().port().to_string();
        let bench = workbench()
            .env("CATALOG_PASSWORD", "catalog-secret-3390")
            .env("PYTHONUTF8", 1);
        let example = |file| std::fs::read_to_string(format!("{EXAMPLE}/{file}")).unwrap();
        bench.write(
            "agent.toml",
            example("agent.toml").replace("27616", &port) + model_table,
        );
        bench.write("flow.toml", example("flow.toml"));
        let server = bench
            .command(PYTHON)
            .args(["-uB", &format!("{EXAMPLE}/serve.py"), "catalog.db", &port])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("Django, from scripts/install-deps test");
        let mut catalog = Self { bench, server };
        let mut said = BufReader::new(catalog.server.stdout.as_mut().unwrap()).lines();
        assert!(said.any(|line| line.unwrap().contains("Starting development server")));
        catalog
    }

    fn add(&self, book: [&str; 6], options: &[&str]) -> Ran {
        let inputs = INPUTS.iter().zip(book);
        let inputs: Vec<_> = inputs
            .map(|(name, value)| format!("--input={name}={value}"))
            .collect();
        let mut arguments = [&["run", "agent.toml"], options].concat();
        arguments.extend(inputs.iter().map(String::as_str));
        gantry(&self.bench, &arguments)
    }

    fn books(&self) -> String {
        let output = self.bench.command(PYTHON).args(["-c", BOOKS]).output();
        Ran::from(output.unwrap()).exits(0).stdout
    }
}

impl Drop for Catalog {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

/// Repeats the choices that a model made when it did the job through `gantry mcp`.
fn librarian(seen: &Conversation) -> Answer {
    // The tool, the start of its target's line, and what is entered.
    const CHOICES: [(&str, &str, &str); 15] = [
        ("type", r#"textbox "Username:""#, "clerk"),
        ("type", r#"textbox "Password:""#, "{{password}}"),
        ("click", r#"button "Log in""#, ""),
        ("click", r#"link "Add""#, ""),
        ("type", r#"textbox "Title:""#, "Frankenstein"),
        ("select", r#"combobox "Author:""#, "Mary Shelley"),
        ("select", r#"combobox "Shelf:""#, "Novels"),
        ("type", r#"textbox "Published:""#, "1818-01-01"),
        ("select", r#"listbox "Available languages"#, "English"),
        ("click", r#"button "Choose selected languages""#, ""),
        ("scroll", "", ""),
        ("click", r#"checkbox "On sale""#, ""),
        ("click", r#"button "Add another Delivery""#, ""),
        ("type", r#"spinbutton column="Copies""#, "12"),
        ("click", r#"button "Save""#, ""),
    ];
    let view = seen.view();
    let Some(&(tool, target, text)) = CHOICES.get(seen.replies()) else {
        return Answer::text("Frankenstein");
    };
    // Of the index's "Add" links, the books' is the last.
    let line = view.lines().rev().find(|line| line.contains(target));
    let reference = line.and_then(|line| ref_of(line.trim_start()));
    let arguments = match tool {
        "type" => json!({ "ref": reference, "text": text }),
        "select" => json!({ "ref": reference, "option": text }),
        "scroll" => json!({ "direction": "down" }),
        _ => json!({ "ref": reference }),
    };
    Answer::call(&format!("browser_{tool}"), arguments)
}

#[test]
fn the_flow_is_what_a_recording_gives() {
    let model = StandIn::new(Format::ALL[0], librarian).start();
    let catalog = Catalog::start(&model.model_table());
    let book = [
        "Frankenstein",
        "Mary Shelley",
        "Novels",
        "1818-01-01",
        "English",
        "12",
    ];
    catalog
        .add(book, &["--no-flow", "--record", "recorded.toml"])
        .exits(0);

    let recorded = catalog.bench.read("recorded.toml").unwrap();
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        std::fs::write(format!("{EXAMPLE}/flow.toml"), recorded).unwrap();
    } else {
        assert_eq!(recorded, catalog.bench.read("flow.toml").unwrap());
    }
}

#[test]
fn the_flow_adds_other_books_and_stops_at_an_unknown_author() {
    let catalog = Catalog::start("");
    let grey = [
        "Agnes \"Grey\" & <Co>",
        "Anne Brontë",
        "Short stories",
        "1847-12-01",
        "German",
        "3",
    ];
    assert_eq!(
        catalog.add(grey, &[]).exits(0).stdout,
        format!("{}\n", grey[0])
    );
    let mut west = [
        "Roughing It",
        "Mark Twine",
        "Travel",
        "1872-02-19",
        "Spanish",
        "140",
    ];
    catalog.add(west, &[]).exits(1).says("Mark Twine");
    west[1] = "Mark Twain";
    assert_eq!(catalog.add(west, &[]).exits(0).stdout, "Roughing It\n");

    assert_eq!(
        catalog.books(),
        "Agnes \"Grey\" & <Co>|Anne Brontë|stories|1847-12-01|German|3|1\n\
         Roughing It|Mark Twain|travel|1872-02-19|Spanish|140|1\n"
    );
}
