//! A header of the file's own project, where no build database says which folders to search.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Beyond so many files, a repository is searched no further.
const MOST_ENTRIES: usize = 200_000;
/// Outside a repository, these are looked for beside the file and in so many folders above it.
const USUAL_FOLDERS: [&str; 5] = ["", "include", "inc", "common", "src"];
const MOST_LEVELS: usize = 3;

/// Anyone may have put a header in a folder such as `/tmp`.
fn is_private(folder: &Path) -> bool {
    folder.metadata().is_ok_and(|found| found.permissions().mode() & 0o002 == 0)
}

/// The folders of a file's project, to be searched for several names.
pub struct Folders(Vec<PathBuf>);

impl Folders {
    /// The nearest to the file come first.
    pub fn around(file: &Path) -> Folders {
        let real = file.canonicalize().unwrap_or_default();
        let above = || real.ancestors().skip(1).take_while(|own| is_private(own));
        let mut all = match above().find(|own| own.join(".git").exists()) {
            Some(root) => {
                let is_shown = |entry: &walkdir::DirEntry| {
                    entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
                };
                let entries =
                    WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_shown);
                let folders =
                    entries.flatten().take(MOST_ENTRIES).filter(|own| own.file_type().is_dir());
                Vec::from_iter(folders.map(walkdir::DirEntry::into_path))
            }
            None => {
                let near = above().take(1 + MOST_LEVELS);
                near.flat_map(|folder| USUAL_FOLDERS.map(|own| folder.join(own))).collect()
            }
        };
        all.sort_by_key(|folder| {
            let common =
                folder.components().zip(real.components()).take_while(|(a, b)| a == b).count();
            (std::cmp::Reverse(common), folder.components().count())
        });
        Folders(all)
    }

    pub fn holding(&self, name: &str) -> Option<&PathBuf> {
        self.0.iter().find(|folder| Path::new(name).is_relative() && folder.join(name).is_file())
    }
}
