//! A table of times, with a column for each interface.

use super::Interface;
use crate::measure::{median, table};

struct Time {
    label: String,
    interface: Interface,
    scale: usize,
    ms: f64,
}

#[derive(Default)]
pub struct Times(Vec<Time>);

impl Times {
    pub(super) fn add(&mut self, label: &str, interface: Interface, scale: usize, ms: f64) {
        self.0.push(Time {
            label: label.into(),
            interface,
            scale,
            ms,
        });
    }

    /// Prints the medians, in the order that rows and columns were first measured in.
    pub fn print(&self, title: &str) {
        let (interfaces, scales) = (
            self.distinct(|time| time.interface),
            self.distinct(|time| time.scale),
        );
        let row = |label: String| {
            let cells = interfaces.iter().map(|interface| {
                let figures = scales
                    .iter()
                    .map(|scale| self.figure(&label, *interface, *scale));
                figures
                    .collect::<Option<Vec<_>>>()
                    .map_or("–".into(), |all| all.join(" / "))
            });
            [label.clone()].into_iter().chain(cells).collect()
        };
        let sizes = if scales.len() > 1 {
            ": usual / 10×"
        } else {
            ""
        };
        let title = format!("{title}, ms{sizes}");
        let names = interfaces.iter().map(|interface| interface.name());
        let header: Vec<_> = [title.as_str()].into_iter().chain(names).collect();
        let labels = self.distinct(|time| time.label.clone());
        table(&header, &labels.into_iter().map(row).collect::<Vec<_>>());
    }

    fn figure(&self, label: &str, interface: Interface, scale: usize) -> Option<String> {
        let in_cell =
            |time: &&Time| (&*time.label, time.interface, time.scale) == (label, interface, scale);
        match median(self.0.iter().filter(in_cell).map(|time| time.ms).collect()) {
            ms @ ..10.0 => Some(format!("{ms:.1}")),
            ms => (!ms.is_nan()).then(|| format!("{ms:.0}")),
        }
    }

    fn distinct<T: PartialEq>(&self, of: impl Fn(&Time) -> T) -> Vec<T> {
        self.0.iter().map(of).fold(Vec::new(), |mut seen, item| {
            if !seen.contains(&item) {
                seen.push(item);
            }
            seen
        })
    }
}
