//! The user's file, with the flags in its comments, through its language's front end.

use std::sync::OnceLock;

use super::Inspector;
use super::comments::{self, Comment};
use crate::base::cancel::Cancel;
use crate::base::diagnostic::Failure;
use crate::base::{limits, text};
use crate::frontend::{self, Kind, Language, Source, Translated};
use crate::model::{Edited, GpuFlags, HostLaunch, Request};
use crate::target::Gpu;

pub struct Translation {
    /// With what its variant and the file's comments add.
    pub request: Request,
    pub language: &'static Language,
    pub translated: Translated,
    pub(super) comments: Vec<Comment>,
    launches: OnceLock<Vec<HostLaunch>>,
}

impl Inspector {
    pub(super) fn translate(
        &mut self,
        mut request: Request,
        edited: &[Edited],
        cancel: &Cancel,
    ) -> Result<Translation, Failure> {
        let newest =
            request.file.is_dir().then(|| frontend::newest_source(&request.file)).flatten();
        request.file = newest.clone().unwrap_or(request.file);
        let file = &request.file;
        let language = Language::of(&request);
        let is_machine = language.as_ref().is_ok_and(|own| own.kind == Kind::Machine);
        let most_mib = if is_machine { limits::BINARY_MIB } else { limits::FILE_MIB };
        let read =
            || if file.is_dir() { Ok(Vec::new()) } else { text::read_within(file, most_mib) };
        let bytes = edited
            .first()
            .map_or_else(read, |own| Ok(own.bytes.clone()))
            .map_err(|cause| Failure::of_file(file, format!("cannot read it: {cause}")))?;
        let language = language?;
        let text = language.text_of(&bytes);
        let (comments, unread) = comments::parse_all(file, &text)?;
        let (options, in_comments) = (&mut request.options, comments.iter().map(|own| &own.flags));
        let chip_of = |gpu: &Option<GpuFlags>| gpu.as_ref()?.product().map(Gpu::arch);
        let of_comment =
            in_comments.clone().rev().find_map(|own| own.arch.or(chip_of(&own.launch.gpu)));
        options.arch = match (options.arch, chip_of(&options.launch.gpu)) {
            (Some(arch), Some(chip)) if !chip.runs_code_of(arch) => {
                let cause =
                    format!("--gpu names a product with {chip}, which cannot run code for {arch}");
                return Err(Failure::of_file(file, cause));
            }
            // A comment's `sm_90a` is as good for an H100, and its code may need that.
            (None, Some(chip)) => of_comment.filter(|own| own.plain() == chip).or(Some(chip)),
            (arch, _) => arch.or(of_comment),
        };
        options.instantiate.extend(in_comments.flat_map(|flags| flags.instantiate.clone()));

        // A worker that fails to start here fails again, with a message, when it is needed.
        let mut warm = |library: &std::path::Path| drop(self.lowerer.warm(library));
        let source = Source::new(&request, &bytes, text, &mut self.memory, cancel, &mut warm);
        let mut translated = frontend::translate(language, source.with_edited(edited))?;
        translated.warnings.extend(unread);
        translated.newest = translated.newest.or(newest);
        Ok(Translation { request, language, translated, comments, launches: OnceLock::new() })
    }
}

impl Translation {
    /// The first call compiles the host code, if it launches anything.
    pub(super) fn launches(&self, cancel: &Cancel) -> &[HostLaunch] {
        self.launches.get_or_init(|| self.translated.launches(cancel))
    }
}
