//! `--explain`: where each value came from.

use std::fmt;

use bellows_api::apps::SourceKind;
use bellows_apps::Origin;
use serde::Serialize;

use super::definitions::Definitions;
use crate::failure::Failure;
use crate::manifests::Manifest;
use crate::print::{self, ObjectFormat};

/// In the table, a longer value is cut.
const WIDEST_VALUE: usize = 60;

#[derive(Default, Serialize)]
pub struct Explanation {
    objects: Vec<Table>,
}

#[derive(Serialize)]
struct Table {
    object: String,
    namespace: String,
    /// Where its app or workload stands.
    source: String,
    values: Vec<Row>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    what: String,
    value: String,
    from: String,
    /// Where the plan or template stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    defined_at: Option<String>,
}

impl Explanation {
    pub fn add(
        &mut self,
        source: &Manifest,
        namespace: &str,
        origins: Vec<Origin>,
        definitions: &Definitions,
    ) {
        let mut tables: Vec<Table> = Vec::new();
        for Origin { object, what, value, from } in origins {
            let definition = mentioned(&from).and_then(|(kind, name)| definitions.find(kind, name));
            let row =
                Row { defined_at: definition.map(|it| it.place.to_string()), what, value, from };
            match tables.iter_mut().rfind(|table| table.object == object) {
                Some(table) => table.values.push(row),
                None => {
                    let (namespace, source) = (namespace.to_owned(), source.place.to_string());
                    tables.push(Table { object, namespace, source, values: vec![row] });
                }
            }
        }
        self.objects.extend(tables);
    }

    pub fn print(&self, format: ObjectFormat) -> Result<(), Failure> {
        match format {
            ObjectFormat::Json => print::json(self),
            ObjectFormat::Yaml => {
                let tables: Vec<String> = self.objects.iter().map(Table::to_string).collect();
                print::text(&tables.join("\n")).map_err(print::unprinted)
            }
        }
    }
}

/// The plan or template with which an origin begins. A plan of an annotation has no object.
fn mentioned(from: &str) -> Option<(SourceKind, &str)> {
    match from.split_once(' ')? {
        ("plan", rest) => Some((SourceKind::ResourcePlan, rest.split(',').next()?)),
        ("AddOnTemplate", rest) => {
            Some((SourceKind::AddOnTemplate, rest.split(['@', ',']).next()?))
        }
        _ => None,
    }
}

/// On one line, and not too wide.
fn cell(text: &str, widest: usize) -> String {
    let mut characters = text.chars().map(|it| if it.is_control() { ' ' } else { it });
    let shown: String = characters.by_ref().take(widest).collect();
    if characters.next().is_some() { shown + "..." } else { shown }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} in {}, from {}", self.object, self.namespace, self.source)?;
        let cells = |row: &Row| [cell(&row.what, usize::MAX), cell(&row.value, WIDEST_VALUE)];
        let cells: Vec<_> = self.values.iter().map(cells).collect();
        let [what_width, value_width] = [0, 1].map(|column| {
            // Formatting refuses a width of more than 16 bits.
            let widest = cells.iter().map(|row| row[column].chars().count()).max();
            widest.unwrap_or_default().min(2 * WIDEST_VALUE)
        });
        for (row, [what, value]) in self.values.iter().zip(&cells) {
            write!(f, "  {what:what_width$}  {value:value_width$}  {}", row.from)?;
            match &row.defined_at {
                Some(place) => writeln!(f, " ({place})")?,
                None => writeln!(f)?,
            }
        }
        Ok(())
    }
}
