//! Tables and lists that make their children on demand. A spreadsheet has billions, so only those in view are read.

use std::ops::Range;

use atspi_common::State;
use futures_util::{future::try_join_all, try_join};

use super::{
    bus::{ACCESSIBLE, Address, COMPONENT, Object},
    walk::Walk,
};
use crate::{
    Point, Rect, Result,
    tree::{Branch, Node},
};

const TABLE: &str = "org.a11y.atspi.Table";
/// More rows and columns than a screen shows.
const MAX_ROWS: i32 = 120;
const MAX_COLUMNS: i32 = 60;

impl Walk<'_> {
    /// The rows in view, and a note of those that are not.
    pub(super) async fn managed_children(
        &self,
        table: &Object,
        depth: usize,
    ) -> Result<(Vec<Branch>, Option<String>)> {
        let size = try_join!(
            table.property::<i32>(TABLE, "NRows"),
            table.property::<i32>(TABLE, "NColumns")
        )?;
        let (Some(rows), Some(columns)) = size else {
            return self.list_items(table, depth).await;
        };
        let (top, left) = first_in_view(table).await?.unwrap_or((0, 0));
        let (rows_in_view, columns_in_view) = try_join!(
            showing(table, top..rows.min(top.saturating_add(MAX_ROWS)), |row| (
                row, left
            )),
            showing(
                table,
                left..columns.min(left.saturating_add(MAX_COLUMNS)),
                |column| (top, column)
            ),
        )?;
        let headers = try_join_all(
            columns_in_view
                .iter()
                .map(|column| ask(table, "GetColumnHeader", *column)),
        )
        .await?;
        let (mut branches, _) = self
            .visit_all(headers.into_iter().flatten().collect(), depth)
            .await?;
        let lines = try_join_all(
            rows_in_view
                .iter()
                .map(|row| self.row(table, *row, &columns_in_view, depth)),
        )
        .await?;
        branches.extend(lines.into_iter().filter(|row| !row.children.is_empty()));
        let omitted = match (rows_in_view.first(), rows_in_view.last()) {
            (Some(first), Some(last)) if last - first + 1 < rows => {
                Some(format!("rows {}-{} of {rows}", first + 1, last + 1))
            }
            _ => None,
        };
        Ok((branches, omitted))
    }

    async fn row(&self, table: &Object, row: i32, columns: &[i32], depth: usize) -> Result<Branch> {
        let key = format!("{}#{row}", table.key());
        let cells = try_join_all(
            columns
                .iter()
                .map(|column| self.cell(table, (row, *column), depth)),
        )
        .await?;
        let mut children: Vec<_> = cells.into_iter().flatten().collect();
        // Cells are made anew for each question, so they are known by place and content.
        for (column, Branch { node, children }) in &mut children {
            for (part, node) in std::iter::once(node)
                .chain(children.iter_mut().map(|part| &mut part.node))
                .enumerate()
            {
                node.key = format!("{key},{column},{part},{}", node.name);
            }
        }
        let children = children.into_iter().map(|(_, cell)| cell).collect();
        Ok(Branch {
            node: Node {
                key,
                role: "row",
                ..Node::default()
            },
            children,
        })
    }

    /// `None` for an empty cell, unless it has the focus.
    async fn cell(
        &self,
        table: &Object,
        place: (i32, i32),
        depth: usize,
    ) -> Result<Option<(i32, Branch)>> {
        let Some(cell) = cell_at(table, place).await? else {
            return Ok(None);
        };
        if cell.length().await? == Some(0) && !cell.states().await?.has(State::Focused) {
            return Ok(None);
        }
        let Some(mut branch) = self.visit(cell, depth).await? else {
            return Ok(None);
        };
        branch.node.handle.cell = Some((table.clone(), place));
        // GTK wraps an icon and its text in a nameless cell.
        branch
            .children
            .retain(|part| !part.node.name.is_empty() || part.node.checked);
        if branch.node.name.is_empty()
            && branch.children.iter().all(|part| part.node.role == "cell")
        {
            let parts = std::mem::take(&mut branch.children);
            let mut names: Vec<_> = parts.iter().map(|part| part.node.name.as_str()).collect();
            names.dedup();
            branch.node.name = names.join(" ").trim().to_owned();
            branch.node.checked |= parts.iter().any(|part| part.node.checked);
        }
        Ok(Some((place.1, branch)))
    }

    async fn list_items(
        &self,
        list: &Object,
        depth: usize,
    ) -> Result<(Vec<Branch>, Option<String>)> {
        let count: i32 = list.property(ACCESSIBLE, "ChildCount").await?.unwrap_or(0);
        let read = count.min(MAX_ROWS * 4);
        let item = async |index: i32| {
            list.call::<Address>(ACCESSIBLE, "GetChildAtIndex", &index)
                .await
        };
        let items = try_join_all((0..read).map(item))
            .await?
            .into_iter()
            .filter_map(|address| list.follow(address?));
        let (branches, omitted) = self.visit_all(items.collect(), depth).await?;
        Ok((
            branches,
            omitted.or_else(|| (read < count).then(|| format!("{} more not read", count - read))),
        ))
    }
}

async fn ask(table: &Object, method: &str, index: i32) -> Result<Option<Object>> {
    Ok(table
        .call(TABLE, method, &index)
        .await?
        .and_then(|address| table.follow(address)))
}

async fn cell_at(table: &Object, place: (i32, i32)) -> Result<Option<Object>> {
    Ok(table
        .call(TABLE, "GetAccessibleAt", &place)
        .await?
        .and_then(|address| table.follow(address)))
}

/// The indexes whose cell is showing.
async fn showing(
    table: &Object,
    indexes: Range<i32>,
    place: impl Fn(i32) -> (i32, i32),
) -> Result<Vec<i32>> {
    let checks = indexes
        .map(|index| (index, place(index)))
        .map(|(index, place)| async move {
            let Some(cell) = cell_at(table, place).await? else {
                return Ok::<_, crate::Error>(None);
            };
            Ok(cell.states().await?.has(State::Showing).then_some(index))
        });
    Ok(try_join_all(checks).await?.into_iter().flatten().collect())
}

/// The row and column of the top left cell in view, found by feeling downwards past any header.
async fn first_in_view(table: &Object) -> Result<Option<(i32, i32)>> {
    let Some(area) = table.extents().await? else {
        return Ok(None);
    };
    for down in (2..area.height.min(100)).step_by(8) {
        let point = Point {
            x: area.x.saturating_add(4),
            y: area.y.saturating_add(down),
        };
        if let Some(place) = place_at(table, point).await? {
            return Ok(Some(place));
        }
    }
    Ok(None)
}

/// A pixel that the table itself says is in the cell at `place`, sought from where the cell claims to be.
///
/// A cell can lie partly under the header, where a click would sort the table.
pub(super) async fn confirm_place(
    table: &Object,
    place: (i32, i32),
    claimed: Rect,
) -> Result<Option<Rect>> {
    const STEPS: usize = 24;
    let Some(area) = table.extents().await? else {
        return Ok(None);
    };
    let (mut point, mut answered) = (claimed.center(), false);
    let step = Point {
        x: (claimed.width / 4).max(1),
        y: (claimed.height / 4).max(1),
    };
    for _ in 0..STEPS {
        let (down, right) = match place_at(table, point).await? {
            Some(found) if found == place => {
                return Ok(Some(middle(table, place, point, step).await?));
            }
            Some(found) => {
                answered = true;
                (place.0 - found.0, place.1 - found.1)
            }
            None if (area.x..area.x.saturating_add(area.width)).contains(&point.x) => {
                (area.center().y - point.y, 0)
            }
            None => (0, area.center().x - point.x),
        };
        point.x += right.signum() * step.x;
        point.y += down.signum() * step.y;
    }
    // A table that cannot say what is at a point leaves only the cell's word.
    Ok((!answered).then_some(claimed))
}

/// The middle of the cell around `inside`. At its edge, a click and the table's answer can differ by a pixel.
async fn middle(table: &Object, place: (i32, i32), inside: Point, step: Point) -> Result<Rect> {
    let mean = async |along: Point| {
        let probes = (-4..=4).map(|n| Point {
            x: inside.x + n * along.x,
            y: inside.y + n * along.y,
        });
        let found = try_join_all(probes.map(|point| place_at(table, point))).await?;
        let hits: Vec<i32> = (-4..=4)
            .zip(found)
            .filter(|(_, found)| *found == Some(place))
            .map(|(n, _)| n)
            .collect();
        Ok::<_, crate::Error>(
            hits.iter().sum::<i32>() * (along.x + along.y) / (hits.len() as i32).max(1),
        )
    };
    let (right, down) = (
        mean(Point { y: 0, ..step }).await?,
        mean(Point { x: 0, ..step }).await?,
    );
    Ok(Rect::new(inside.x + right, inside.y + down, 1, 1))
}

async fn place_at(table: &Object, Point { x, y }: Point) -> Result<Option<(i32, i32)>> {
    let address = table
        .call(
            COMPONENT,
            "GetAccessibleAtPoint",
            &(x, y, table.coordinates()),
        )
        .await?;
    let Some(cell) = address.and_then(|address| table.follow(address)) else {
        return Ok(None);
    };
    let Some(index) = cell
        .call::<i32>(ACCESSIBLE, "GetIndexInParent", &())
        .await?
    else {
        return Ok(None);
    };
    let (row, column) = try_join!(
        table.call::<i32>(TABLE, "GetRowAtIndex", &index),
        table.call::<i32>(TABLE, "GetColumnAtIndex", &index)
    )?;
    Ok(row
        .zip(column)
        .filter(|(row, column)| *row >= 0 && *column >= 0))
}
