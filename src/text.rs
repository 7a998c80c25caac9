//! Users' text on its way in and out.

use std::io;
use std::path::Path;

use crate::limits::FILE_MIB;

/// The bytes of a regular file. A pipe or a device would block or never end.
pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = std::fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > FILE_MIB << 20 {
        return Err(io::Error::other(format!("it is larger than the limit of {FILE_MIB} MiB")));
    }
    std::fs::read(path)
}

pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

pub fn read(path: &Path) -> io::Result<String> {
    read_bytes(path).map(|bytes| decode(&bytes))
}

/// A carriage return by itself ends a line too, as it does for the compilers.
pub fn with_line_feeds(text: &str) -> String {
    Vec::from_iter(text.split("\r\n").map(|piece| piece.replace('\r', "\n"))).join("\r\n")
}

/// The text with nothing in it that a terminal would obey, but for line breaks and tabs.
pub fn printable(text: &str) -> String {
    let is_command = |c: char| c.is_control() && c != '\n' && c != '\t';
    text.replace("\r\n", "\n").replace(is_command, "\u{fffd}")
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

/// A mean with no more digits than it needs: `4`, `4.5`, `1,024`.
pub fn figure(value: f64) -> String {
    if value >= 100.0 {
        return grouped(value.round() as u64);
    }
    let digits = if value < 10.0 { 2 } else { 1 };
    format!("{value:.digits$}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// `1 warp`, `2 warps`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}
