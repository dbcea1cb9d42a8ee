//! Reads a batch's rows from CSV or JSON Lines, as spreadsheets and people save them.

use std::io::Read as _;
use std::path::{Path, PathBuf};

use gantry_spec::{Definition, InputType};
use serde_json::{Map, Value};

use crate::Job;

const MAX_BYTES: u64 = 64 << 20;
const SEPARATORS: [u8; 4] = *b",;\t|";
/// Stands in for the separator of a file that has one column, and so none.
const NO_SEPARATOR: u8 = 0x1f;
const MAX_ROWS_ABOVE_HEADER: usize = 100;
const TASK_COLUMN: &str = "task";

/// A row's job, or why it has none. One bad row does not stop the rest.
pub type Row = Result<Job, String>;

/// A file of rows that cannot be read at all.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct RowsError {
    path: PathBuf,
    problem: String,
}

/// The rows of a file, for this agent's inputs. Columns are found by name, whatever their case,
/// order and separator, and others are ignored. An agent with no task or flow takes a `task` column.
pub fn read_rows(path: &Path, definition: &Definition) -> Result<Vec<Row>, RowsError> {
    let refuse = |problem: String| RowsError {
        path: path.to_owned(),
        problem,
    };
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| refuse(error.to_string()))? as u64 > MAX_BYTES {
        return Err(refuse(format!(
            "it is larger than {} MiB: split it",
            MAX_BYTES >> 20
        )));
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        return Err(refuse(
            "it is not UTF-8 text: save it as \"CSV UTF-8\"".into(),
        ));
    }
    Columns::of(definition).rows(&text).map_err(refuse)
}

struct Columns<'a> {
    definition: &'a Definition,
    wanted: Vec<(&'a str, InputType)>,
}

impl<'a> Columns<'a> {
    fn of(definition: &'a Definition) -> Self {
        let mut wanted: Vec<_> = definition
            .inputs
            .iter()
            .map(|(name, kind)| (name.as_str(), *kind))
            .collect();
        if definition.agent.task.is_none()
            && definition.flow.is_none()
            && !definition.inputs.contains_key(TASK_COLUMN)
        {
            wanted.push((TASK_COLUMN, InputType::String));
        }
        Self { definition, wanted }
    }

    fn rows(&self, text: &str) -> Result<Vec<Row>, String> {
        if self.wanted.is_empty() {
            return Err("the agent has no [inputs], so every row would be the same run".into());
        }
        let is_object = |line: &str| serde_json::from_str::<Map<String, Value>>(line).is_ok();
        let rows = if let Ok(objects) = serde_json::from_str::<Vec<Map<String, Value>>>(text) {
            objects.iter().map(|object| self.object(object)).collect()
        } else if lines(text).take(MAX_ROWS_ABOVE_HEADER).any(is_object)
            || text.trim_start().starts_with('{')
        {
            self.json_lines(text)
        } else {
            self.table(text)?
        };
        if rows.is_empty() {
            return Err("it has no rows".into());
        }
        Ok(rows)
    }

    fn json_lines(&self, text: &str) -> Vec<Row> {
        let row = |(line, number): (&str, usize)| {
            let object =
                serde_json::from_str(line).map_err(|error| format!("not one JSON object: {error}"));
            object
                .and_then(|object| self.object(&object))
                .map_err(|problem| format!("line {number}: {problem}"))
        };
        lines(text)
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty())
            .map(row)
            .collect()
    }

    fn object(&self, object: &Map<String, Value>) -> Row {
        let places = self.places(object.keys().map(String::as_str))?;
        let values: Vec<_> = object.values().collect();
        self.job(places.into_iter().map(|place| values[place].clone()))
    }

    fn table(&self, text: &str) -> Result<Vec<Row>, String> {
        let (separator, skipped, header) = self.header(text)?;
        let places = self.places(header.iter())?;
        let mut rows = Vec::new();
        let (mut start, mut line) = (0, 1);
        for record in records(text, separator).skip(skipped + 1) {
            // The reader's own position lies before any line breaks that it passed over.
            let rest = record
                .position()
                .and_then(|at| text.get(at.byte() as usize..))
                .unwrap_or_default();
            let next = text.len() - rest.trim_start_matches(['\r', '\n']).len();
            let previous = &text[std::mem::replace(&mut start, next)..next];
            if !rows.is_empty() {
                check_quotes(previous, line)?;
            }
            line += previous.matches('\n').count();
            if record.iter().all(str::is_empty) || record == header {
                continue;
            }
            let cell = |(place, (name, kind)): (&usize, &(&str, InputType))| {
                let cell = record
                    .get(*place)
                    .ok_or_else(|| format!("it has no cell for `{name}`"))?;
                plain_spelling(cell, *kind, separator).map(Value::from)
            };
            let row = match record.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
                true => Err("it has more cells than the header: put quotes around text that holds the separator".into()),
                false => places.iter().zip(&self.wanted).map(cell).collect::<Result<Vec<_>, _>>().and_then(|cells| self.job(cells)),
            };
            rows.push(row.map_err(|problem| format!("line {line}: {problem}")));
        }
        check_quotes(&text[start..], line)?;
        Ok(rows)
    }

    /// The separator, the number of rows above the header, and the header: the first row that names
    /// every wanted column.
    fn header(&self, text: &str) -> Result<(u8, usize, csv::StringRecord), String> {
        let candidates = SEPARATORS.into_iter().flat_map(|separator| {
            let rows = records(text, separator)
                .take(MAX_ROWS_ABOVE_HEADER)
                .enumerate();
            rows.map(move |(skipped, row)| (separator, skipped, row))
        });
        let named = |row: &csv::StringRecord| {
            self.wanted
                .iter()
                .filter(|(name, _)| row.iter().any(|cell| same_name(cell, name)))
                .count()
        };
        let best = candidates.min_by_key(|(_, skipped, row)| {
            (
                std::cmp::Reverse(named(row)),
                *skipped,
                std::cmp::Reverse(row.len()),
            )
        });
        let (separator, skipped, header) = best.ok_or("it has no rows")?;
        Ok((
            if header.len() == 1 {
                NO_SEPARATOR
            } else {
                separator
            },
            skipped,
            header,
        ))
    }

    /// Where each wanted column stands among `names`.
    fn places<'n>(
        &self,
        names: impl Iterator<Item = &'n str> + Clone,
    ) -> Result<Vec<usize>, String> {
        let place = |(wanted, _): &(&str, _)| {
            let mut found = names
                .clone()
                .enumerate()
                .filter(|(_, name)| same_name(name, wanted));
            match (found.next(), found.next()) {
                (Some((place, _)), None) => Ok(place),
                (Some(_), Some(_)) => Err(format!("two columns are named `{wanted}`")),
                (None, _) => Err(format!(
                    "no column is named `{wanted}`; found {:?}",
                    names.clone().take(20).collect::<Vec<_>>()
                )),
            }
        };
        self.wanted.iter().map(place).collect()
    }

    fn job(&self, values: impl IntoIterator<Item = Value>) -> Row {
        let mut job = Job::new();
        for ((name, _), value) in self.wanted.iter().zip(values) {
            job = if self.definition.inputs.contains_key(*name) {
                job.input(*name, value)
            } else {
                job.task(value.as_str().unwrap_or_default())
            };
        }
        job.inputs = job
            .checked_inputs(self.definition)
            .map_err(|error| error.to_string())?;
        Ok(job)
    }
}

/// After a stray quote, the reader takes the following rows for part of one cell.
fn check_quotes(record: &str, line: usize) -> Result<(), String> {
    if record.trim().contains('\n') && record.matches('"').count() % 2 == 1 {
        return Err(format!("line {line}: a quote is never closed"));
    }
    Ok(())
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All);
    // Reading valid text from memory, with rows of any length, cannot fail.
    reader.from_reader(text.as_bytes()).into_records().flatten()
}

/// Whether a heading such as `Due date` names the input `due_date`.
fn same_name(heading: &str, name: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.chars()
            .filter(|c| c.is_alphanumeric())
            .flat_map(char::to_lowercase)
    }
    letters(heading).eq(letters(name))
}

/// A number or truth value as a spreadsheet shows it, in the spelling that inputs take.
fn plain_spelling(cell: &str, kind: InputType, separator: u8) -> Result<String, String> {
    match kind {
        InputType::String => Ok(cell.to_owned()),
        InputType::Boolean => Ok(match cell.to_lowercase().as_str() {
            "yes" | "y" | "1" => "true".into(),
            "no" | "n" | "0" => "false".into(),
            _ => cell.to_owned(),
        }),
        InputType::Integer | InputType::Number => {
            let Some((whole, fraction)) = cell.rsplit_once([',', '.']) else {
                return Ok(cell.to_owned());
            };
            // Only where commas separate cells is a point sure to be a decimal point.
            let unsure = cell.contains(',') || separator == b';' || kind == InputType::Integer;
            let digits = whole.trim_start_matches(['-', '+']);
            if whole.contains([',', '.'])
                || unsure && fraction.len() == 3 && (1..=3).contains(&digits.len()) && digits != "0"
            {
                return Err(format!(
                    "{cell:?} is ambiguous: write numbers without thousands separators"
                ));
            }
            let no_fraction = fraction.bytes().all(|digit| digit == b'0');
            Ok(if no_fraction {
                whole.to_owned()
            } else {
                format!("{whole}.{fraction}")
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(inputs: &str, text: &str) -> Result<Vec<Result<Value, String>>, String> {
        let toml = format!("[agent]\nname = \"a\"\ntask = \"t\"\n[inputs]\n{inputs}");
        let definition = gantry_spec::check_text(&toml, "a.toml").unwrap().definition;
        let rows = Columns::of(&definition).rows(text)?;
        Ok(rows
            .into_iter()
            .map(|row| row.map(|job| Value::Object(job.inputs)))
            .collect())
    }

    const TWO: &str = "full_name = \"string\"\nprice = \"number\"";

    #[test]
    fn every_way_of_saving_gives_the_same_rows() {
        let expected = vec![
            Ok(json!({ "full_name": "Lee, A", "price": 1.5 })),
            Ok(json!({ "full_name": "007", "price": 20.0 })),
        ];
        let files = [
            "full_name,price\n\"Lee, A\",1.5\n007,20",
            "Price list;;\r\n;;\r\nPRICE;Full Name;Notes\r\n1,5;Lee, A;x\r\n;;\r\n20,00; 007 ;\r\n",
            "[\n{\"full_name\":\"Lee, A\",\"price\":1.5},\n{\"full_name\":\"007\",\"price\":20.0}\n]",
            "sep=\t\nfull name\tprice\nLee, A\t1.50\nfull name\tprice\n007\t20\n\n",
            "{\"Full_Name\":\"Lee, A\",\"price\":1.5,\"x\":1}\r\n\r\n{\"price\":\"20\",\"full_name\":\"007\"}",
        ];
        for file in files {
            assert_eq!(read(TWO, file), Ok(expected.clone()), "{file}");
        }
        assert_eq!(
            read("who = \"string\"", "Who\nLee, A; B\n"),
            Ok(vec![Ok(json!({ "who": "Lee, A; B" }))])
        );
    }

    #[test]
    fn a_doubtful_row_or_file_names_its_cause() {
        let rows = read(TWO, "full_name;price\na;1.234\nb;x\nc;1;2\nd\ne;2").unwrap();
        let problems: Vec<_> = rows
            .iter()
            .map(|row| row.clone().err().unwrap_or_default())
            .collect();
        assert_eq!(
            problems,
            [
                "line 2: \"1.234\" is ambiguous: write numbers without thousands separators",
                "line 3: input `price` must be of type number, which \"x\" is not",
                "line 4: it has more cells than the header: put quotes around text that holds the separator",
                "line 5: it has no cell for `price`",
                "",
            ]
        );
        assert_eq!(
            read(TWO, "full_name,cost\na,1").unwrap_err(),
            "no column is named `price`; found [\"full_name\", \"cost\"]"
        );
        assert_eq!(
            read(TWO, "full_name,price\n\"a,1\nb,2\n\"c\",3\nd,4\n").unwrap_err(),
            "line 2: a quote is never closed"
        );
    }
}
