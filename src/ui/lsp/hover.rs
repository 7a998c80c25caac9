//! The figures and the maps of the access under the pointer.

use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position};

use super::document::{Counted, Document};
use crate::base::text::{grouped, printable};
use crate::model::{Direction, Total};
use crate::ui::picture::{self, Picture, Size};
use crate::ui::report::code_block;

const SIZE: Size = Size { width: 72, height: 9 };

fn plain(picture: Picture) -> impl Iterator<Item = String> {
    let row = |row: picture::Row| String::from_iter(row.into_iter().map(|(text, _)| text));
    let rows = picture.rows.into_iter().map(row).map(|own| own.trim_end().to_owned());
    [String::new()].into_iter().chain(rows).chain([format!(" ({})", picture.legend)])
}

fn lines(document: &Document, own: &Counted, total: &Total) -> Vec<String> {
    let costs = &own.costs;
    let all = total.accesses.iter().map(|&id| &costs.accesses[id]);
    let Some(access) = all.rev().max_by(|a, b| a.waste().total_cmp(&b.waste())) else {
        return Vec::new();
    };
    let ((cost, ideal), unit, more) = (costs.each_request(total), total.unit, total.or_more());
    let mut lines = vec![
        format!("{} in {}, counted in {}", costs.label_of(total), own.kernel().label(), costs.isa),
        format!("{} a request, ideal {ideal}", unit.after(cost)),
        format!("{}{more} requests, {}{more} {unit} in all", grouped(total.requests), total.cost),
    ];
    lines.extend(access.remark().into_iter().chain(costs.assumptions()));
    if let Some(detail) = document.detail(own, access) {
        let (cost, facts) = picture::facts(access, &detail);
        let moment = picture::moment(&detail, costs.warp());
        lines.extend([String::new(), format!("{moment}: {cost}"), facts.join(" · ")]);
        let pictures = [picture::map(&detail, SIZE), picture::array(&detail, SIZE)];
        lines.extend(pictures.into_iter().flatten().flat_map(plain));
    }
    lines
}

/// It is all one block of code, in which the user's names stay text.
pub fn at(document: &Document, position: Position) -> Option<Hover> {
    let under = document.kernels.iter().flat_map(|own| {
        own.costs.by_expression.iter().filter_map(move |total| {
            let first = &own.costs.accesses[total.accesses[0]];
            let is_load = first.direction == Direction::Load;
            let range = own.range_of(&own.span_of(first)?, is_load, &document.buffer)?;
            (range.start..range.end).contains(&position).then_some((own, total, range))
        })
    });
    // In `a[b[i]]` the inner one is meant, and of equals the first is the worst.
    let (own, total, range) =
        under.min_by_key(|(.., own)| own.end.character - own.start.character)?;
    let value = printable(&code_block("text", lines(document, own, total)));
    let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
    Some(Hover { contents, range: Some(range) })
}
