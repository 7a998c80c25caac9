//! A shared array's new layout, written in the array's own declaration and indices.

use std::ops::Range;

use regex::Regex;

use super::code::{Code, is_word};
use crate::model::{Edit, Layout};

/// How much of the array a mention lets its reader reach.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Element,
    /// The address of an element or of a row.
    Part,
    /// Its own address, through which the layout is taken for granted.
    Whole,
}

struct Mention {
    at: usize,
    subscripts: Vec<Range<usize>>,
    reach: Reach,
}

struct Array<'c> {
    code: &'c Code,
    declared_at: usize,
    lengths: Vec<Range<usize>>,
    mentions: Vec<Mention>,
    element: u64,
}

/// Without IR, the widths of the accesses only hint at it.
fn size_of(declaration: &str) -> Option<u64> {
    declaration.split(|c| !is_word(c)).rev().find_map(|word| match word {
        "char" | "uchar" | "int8_t" | "uint8_t" => Some(1),
        "short" | "half" | "__half" | "__nv_bfloat16" | "nv_bfloat16" | "_Float16" => Some(2),
        "int" | "float" | "uint" | "uint32_t" | "half2" => Some(4),
        "double" | "long" | "float2" | "int2" | "uint64_t" => Some(8),
        "float4" | "int4" | "uint4" | "double2" => Some(16),
        _ => None,
    })
}

impl<'c> Array<'c> {
    fn find(code: &'c Code, name: &str, line: u32, element: u64) -> Option<Array<'c>> {
        let declared_at = code.shared_array(name, line)?;
        let lengths = code.subscripts(declared_at + name.len());
        let start = lengths.last()?.end + 1;
        let mention = |at: usize| {
            let subscripts = code.subscripts(at + name.len());
            let is_pointer = subscripts.len() < lengths.len()
                || code.text[..at].trim_end_matches([' ', '(']).ends_with('&');
            let is_zero = |own: &Range<usize>| code.text[own.clone()].trim() == "0";
            let reach = match is_pointer {
                true if subscripts.iter().all(is_zero) => Reach::Whole,
                true => Reach::Part,
                false => Reach::Element,
            };
            Mention { at, subscripts, reach }
        };
        // Macros that use it may stand anywhere.
        let is_in_macro = |&at: &usize| {
            code.text[..at].rsplit('\n').next().is_some_and(|own| own.trim_start().starts_with('#'))
        };
        let scope = start..code.closing(start).unwrap_or(code.text.len());
        let places = code.everywhere(name).into_iter();
        let mentions =
            places.filter(|at| scope.contains(at) || is_in_macro(at)).map(mention).collect();
        let declaration = &code.text[code.statement(declared_at).start..declared_at];
        let element = size_of(declaration).unwrap_or(element);
        Some(Array { code, declared_at, lengths, mentions, element })
    }

    fn words(&self, range: &Range<usize>) -> impl Iterator<Item = &'c str> + use<'c> {
        self.code.text[range.clone()].split(|c| !is_word(c)).filter(|own| !own.is_empty())
    }

    /// Whether `at` is in an index or a length of the array, or is given to a call beside its
    /// address, as the length of a row is to `wmma`.
    fn owns(&self, at: usize) -> bool {
        let is_argument = self.code.text[..at].trim_end().ends_with(',');
        let holds = |own: &Mention| {
            own.subscripts.iter().any(|range| range.contains(&at))
                || (is_argument
                    && own.reach != Reach::Element
                    && self.code.statement(own.at).contains(&at))
        };
        self.lengths.iter().any(|range| range.contains(&at)) || self.mentions.iter().any(holds)
    }

    /// The bodies of the macros and functions that only its indices call.
    fn helpers(&self) -> Vec<Range<usize>> {
        let body = |name: &str| {
            let places = self.code.everywhere(name);
            let (defined_at, uses) = places.split_first()?;
            self.code.body(defined_at + name.len()).filter(|_| uses.iter().all(|&at| self.owns(at)))
        };
        let indices = self.mentions.iter().flat_map(|own| &own.subscripts);
        indices.flat_map(|own| self.words(own)).filter_map(body).collect()
    }

    /// Whether a new length of rows reaches every index, even one that no run sees, as under `#if`.
    fn always_has(&self, length: &str) -> bool {
        let has = |own: &Mention| {
            own.subscripts.iter().any(|range| self.words(range).any(|word| word == length))
        };
        self.lengths.len() > 1 || self.mentions.iter().all(has)
    }

    /// Raises a constant in the last length that nothing else depends on.
    fn by_constant(&self, more: u64) -> Option<Vec<Edit>> {
        let (code, last) = (self.code, self.lengths.last()?);
        let words = Vec::from_iter(self.words(last));
        words.into_iter().rev().find_map(|name| {
            let (defined_at, value) = code.constant(name, self.declared_at)?;
            let is_macro = code.text[..defined_at].trim_end().ends_with("define");
            let end = code.closing(defined_at).filter(|_| !is_macro).unwrap_or(code.text.len());
            let uses = code.mentions(name, value.end..end);
            let in_lengths =
                uses.iter().filter(|&at| self.lengths.iter().any(|own| own.contains(at)));
            (in_lengths.count() == 1
                && self.always_has(name)
                && uses.iter().all(|&at| self.owns(at)))
            .then(|| vec![code.increased(value, more, is_macro)])
        })
    }

    /// For an array with one index, in which something is multiplied by the length of a row.
    fn by_factor(&self, factor: &str, row: u64, more: u64) -> Option<Vec<Edit>> {
        let code = self.code;
        let products = |range: &Range<usize>| {
            let is_factor = |&at: &usize| {
                code.text[..at].trim_end().ends_with('*')
                    || code.text[at + factor.len()..].trim_start().starts_with('*')
            };
            Vec::from_iter(code.mentions(factor, range.clone()).into_iter().filter(is_factor))
        };
        self.always_has(factor).then_some(())?;
        let longer = |at: usize| code.increased(at..at + factor.len(), more, true);
        let length = code.trimmed(self.lengths[0].clone());
        let declared = match (products(&length).last(), code.text[length.clone()].parse::<u64>()) {
            (Some(&at), _) => longer(at),
            (None, Ok(count)) => code.increased(length, count.div_ceil(row) * more, false),
            (None, Err(_)) => return None,
        };
        // Of `(a * N + b) * N + c`, it is the last.
        let indices =
            self.mentions.iter().filter_map(|own| products(own.subscripts.first()?).pop());
        Some(indices.map(longer).chain([declared]).collect())
    }

    fn paddings(&self, row: u64, pad: u64) -> Vec<Vec<Edit>> {
        let (row, more) = (row / self.element, pad / self.element);
        if !pad.is_multiple_of(self.element) {
            return Vec::new();
        }
        let mut all = Vec::from_iter(self.by_constant(more));
        if let [_, .., last] = &self.lengths[..] {
            all.push(vec![self.code.increased(last.clone(), more, false)]);
            return all;
        }
        let indices = Vec::from_iter(self.mentions.iter().filter_map(|own| own.subscripts.first()));
        let is_length = |word: &&str| {
            let value =
                self.code.constant(word, self.declared_at).map(|own| &self.code.text[own.1]);
            value
                .unwrap_or(word)
                .parse()
                .map_or(self.words(&self.lengths[0]).any(|own| own == *word), |own: u64| own == row)
        };
        let mut factors =
            Vec::from_iter(indices.iter().flat_map(|own| self.words(own)).filter(is_length));
        factors.sort_unstable();
        factors.dedup();
        let edits = factors.into_iter().filter_map(|factor| self.by_factor(factor, row, more));
        all.extend(edits.filter(|own| own.len() > 1));
        all
    }

    /// Lets a swizzle that is there take in more rows.
    fn with_period(&self, old: u64, new: u64) -> Option<Vec<Edit>> {
        let pattern =
            Regex::new(&format!(r"\^[^;\]]*?(?:&\s*({})|%\s*({old}))\b", old - 1)).ok()?;
        let helpers = self.helpers();
        let is_own = |at: usize| self.owns(at) || helpers.iter().any(|own| own.contains(&at));
        let found = pattern.captures_iter(&self.code.text).filter_map(|own| {
            let (number, text) =
                own.get(1).map(|own| (own, new - 1)).or(own.get(2).map(|own| (own, new)))?;
            is_own(number.start()).then(|| self.code.edit(number.range(), text.to_string()))
        });
        Some(Vec::from_iter(found)).filter(|edits| !edits.is_empty())
    }

    fn swizzle(&self, row: u64, piece: u64, shift: u32, mask: u64) -> Option<Vec<Edit>> {
        let code = self.code;
        let operand = |range: &Range<usize>| {
            let text = code.text[range.clone()].trim();
            // An index that is written twice must have no effect of its own.
            let is_call = |(at, _): (usize, &str)| text[..at].trim_end().ends_with(is_word);
            let has_effect = ["++", "--", "=", "\n"].iter().any(|own| text.contains(own))
                || text.match_indices('(').any(is_call);
            let is_simple = text.chars().all(|c| is_word(c) || c == '.');
            (!has_effect).then(|| if is_simple { text.to_owned() } else { format!("({text})") })
        };
        let rewritten = |own: &Mention| {
            let (column, rest) = own.subscripts.get(..self.lengths.len())?.split_last()?;
            let number = match rest.last() {
                Some(row) if shift == 0 => operand(row)?,
                Some(row) => format!("({} >> {shift})", operand(row)?),
                None => format!("({} / {})", operand(column)?, (row / self.element) << shift),
            };
            let scale = match piece / self.element {
                1 => format!("({number} & {mask})"),
                elements => format!("(({number} & {mask}) * {elements})"),
            };
            Some(code.edit(code.trimmed(column.clone()), format!("{} ^ {scale}", operand(column)?)))
        };
        self.mentions.iter().map(rewritten).collect()
    }
}

/// The ways to write `layout` for the array that is used at `line`, or why there is none. A
/// pointer into it is allowed only if `is_all_run`, since a run is what checks its use.
pub fn for_layout(
    code: &Code,
    (name, line): (&str, u32),
    (layout, element): (Layout, u64),
    is_all_run: bool,
) -> Result<Vec<Vec<Edit>>, String> {
    let is_static =
        |own: &Array<'_>| own.lengths.iter().all(|own| !code.text[own.clone()].trim().is_empty());
    let Some(array) = Array::find(code, name, line, element).filter(is_static) else {
        return Ok(Vec::new());
    };
    let is_unsafe = |own: &Mention| match own.reach {
        Reach::Element => false,
        Reach::Part => !is_all_run,
        Reach::Whole => true,
    };
    if array.mentions.iter().any(is_unsafe) {
        return Err(format!("`{name}` is also reached through a pointer"));
    }
    let mut all = match layout {
        Layout::Padded { row, pad } => array.paddings(row, pad),
        Layout::Swizzled { piece, .. } if piece < array.element => Vec::new(),
        Layout::Swizzled { row, piece, shift, mask } => {
            let (old, new) = (1 << mask.trailing_zeros(), (mask | (mask - 1)) + 1);
            let longer = (old > 1).then(|| array.with_period(old, new)).flatten();
            longer.into_iter().chain(array.swizzle(row, piece, shift, mask)).collect()
        }
    };
    all.retain(|edits| {
        (0..edits.len()).all(|nth| !edits[..nth].iter().any(|own| own.collides(&edits[nth])))
    });
    Ok(all)
}
