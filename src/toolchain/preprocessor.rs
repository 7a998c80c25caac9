//! The flags that every compiler's preprocessor takes alike.

use std::ffi::OsString;

use super::as_operand;
use crate::model::Options;

impl Options {
    /// `-I` before a project's own flags and `-D` after them, so that both win.
    pub fn preprocessor_flags(&self, of_project: &[OsString]) -> Vec<OsString> {
        let includes =
            self.includes.iter().flat_map(|folder| ["-I".into(), as_operand(folder).into()]);
        includes
            .chain(of_project.iter().cloned())
            .chain(self.defines.iter().flat_map(|define| ["-D".into(), define.into()]))
            .collect()
    }
}
