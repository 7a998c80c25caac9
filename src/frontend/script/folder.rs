//! Triton's cache, or Inductor's: a folder for each kernel, with its code and its metadata.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use regex::Regex;
use serde::Deserialize;
use walkdir::WalkDir;

use super::capture::{self, Code, Launch, Parameter, Record};
use crate::base::diagnostic::{Diagnostic, Failure};
use crate::base::text;
use crate::frontend::{Kind, Language, Source, Translated};
use crate::model::Dialect;
use crate::target::{Arch, Vendor};

const MOST_KERNELS: usize = 32;
const MOST_ENTRIES: usize = 200_000;

pub const FOLDER: Language = Language {
    extensions: &[],
    aliases: &[],
    kind: Kind::Machine,
    is_taken_from_folder: |_| false,
    comment: "#",
    grammar: "python",
    dialect: Dialect::Bare,
    translate,
};

#[derive(Deserialize)]
struct Metadata {
    name: String,
    num_warps: u64,
    num_stages: u32,
    shared: u32,
    target: Target,
    triton_version: Option<String>,
}

#[derive(Deserialize)]
struct Target {
    /// A number on NVIDIA's chips, and a name on AMD's.
    arch: serde_json::Value,
    warp_size: u64,
}

impl Metadata {
    fn beside(asm: &Path) -> Option<Metadata> {
        serde_json::from_str(&text::read(&asm.with_extension("json")).ok()?).ok()
    }

    fn chip(&self) -> Option<Arch> {
        let arch = &self.target.arch;
        arch.as_str().map_or(format!("sm_{arch}"), str::to_owned).parse().ok()
    }

    fn compiler(&self) -> String {
        format!("Triton {}", self.triton_version.as_deref().unwrap_or_default())
            .trim_end()
            .to_owned()
    }

    /// Triton's own IR names the parameters that are left, unless a descriptor becomes several.
    fn parameters(gpu_ir: &str) -> Vec<Parameter> {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[(,] ?%([A-Za-z_]\w*): ").expect("the pattern is valid"));
        let head = gpu_ir.lines().find(|line| line.trim_start().starts_with("tt.func public"));
        let names =
            NAME.captures_iter(head.filter(|own| !own.contains("tensordesc")).unwrap_or(""));
        names.map(|own| Parameter { name: own[1].to_owned(), value: None, data: None }).collect()
    }

    fn record(&self, file: &Path, asm: String) -> Record {
        let [llvm_ir, gpu_ir] =
            ["llir", "ttgir"].map(|own| text::read(&file.with_extension(own)).ok());
        let launch = Launch {
            grid: None,
            block: [self.num_warps.saturating_mul(self.target.warp_size), 1, 1],
            shared: self.shared,
            parameters: gpu_ir.as_deref().map(Metadata::parameters).unwrap_or_default(),
            place: None,
        };
        let settings = [("num_warps", self.num_warps), ("num_stages", self.num_stages.into())];
        let kernel = Code {
            name: self.name.clone(),
            symbol: self.name.clone(),
            dialect: Dialect::Triton,
            settings: settings.map(|(name, value)| (name.to_owned(), value.to_string())).into(),
            place: None,
            asm,
            llvm_ir,
            gpu_ir,
        };
        Record { kernel, launch, count: 1 }
    }
}

/// The files of GPU code below a folder, the newest first, each with its time.
pub fn newest_first(folder: &Path) -> Vec<(SystemTime, PathBuf)> {
    let is_code =
        |file: &Path| Language::of_file(file).is_some_and(|own| (own.is_taken_from_folder)(file));
    let files = WalkDir::new(folder)
        .into_iter()
        .flatten()
        .take(MOST_ENTRIES)
        .filter(|own| is_code(own.path()));
    // Triton writes the metadata last.
    let time = |file: &Path| {
        [file.with_extension("json"), file.to_owned()]
            .iter()
            .filter_map(|own| own.metadata().ok()?.modified().ok())
            .max()
    };
    let mut all =
        Vec::from_iter(files.filter_map(|own| Some((time(own.path())?, own.into_path()))));
    all.sort_by(|a, b| b.cmp(a));
    all
}

/// The file to open in place of a folder that is no cache.
pub fn newest_source(folder: &Path) -> Option<PathBuf> {
    let all = newest_first(folder);
    let is_cache = all.iter().any(|(_, file)| Metadata::beside(file).is_some());
    all.into_iter().next().filter(|_| !is_cache).map(|(_, file)| file)
}

/// One file of assembly, if Triton's metadata lies beside it.
pub fn cached(source: &Source<'_>) -> Option<Translated> {
    let file = &source.request.file;
    let metadata = Metadata::beside(file)?;
    let records = [metadata.record(file, source.text.to_string())];
    let translated = capture::translated(file, metadata.chip()?.vendor(), &records).ok()?;
    Some(Translated { compiler: Some(metadata.compiler()), arch: None, ..translated })
}

fn translate(source: &mut Source<'_>) -> Result<Translated, Failure> {
    let (folder, options) = (&source.request.file, &source.request.options);
    let is_wanted = |own: &Metadata| {
        let is_named = |name: &String| own.name.contains(name.split(['<']).next().unwrap_or(name));
        options.kernel.iter().all(is_named)
            && options.arch.is_none_or(|arch| own.chip() == Some(arch.plain()))
    };
    let described =
        |(_, file): (SystemTime, PathBuf)| Some((Metadata::beside(&file).filter(is_wanted)?, file));
    let mut all = Vec::from_iter(newest_first(folder).into_iter().filter_map(described));
    let Some((chip, compiler)) = all.first().map(|(own, _)| (own.chip(), own.compiler())) else {
        let is_choosy = options.kernel.is_some() || options.arch.is_some();
        let what = if is_choosy { "such kernel" } else { "GPU code" };
        return Err(Failure::of_file(folder, format!("this folder holds no {what} yet")));
    };
    let found = all.len();
    all.retain(|(own, _)| (own.chip(), own.compiler()) == (chip, compiler.clone()));
    all.truncate(MOST_KERNELS);
    let record = |(own, file): &(Metadata, PathBuf)| Some(own.record(file, text::read(file).ok()?));
    let records = Vec::from_iter(all.iter().filter_map(record));
    let mut translated =
        capture::translated(folder, chip.map_or(Vendor::Nvidia, Arch::vendor), &records)?;
    translated.warnings.extend((found > all.len()).then(|| {
        let shown = all.len();
        Diagnostic::warning(
            folder,
            format!(
                "the newest {shown} of {found} kernels are shown; --kernel and --arch choose others"
            ),
        )
    }));
    Ok(Translated { compiler: Some(compiler), newest: Some(all[0].1.clone()), ..translated })
}
