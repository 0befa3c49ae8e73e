use usdlook_diagnostic::Span;

/// Why a statement is rejected. Boxed, so that the results of the hot paths stay small.
#[derive(Debug)]
pub(crate) struct Fault(pub Box<FaultDetail>);

#[derive(Debug)]
pub(crate) struct FaultDetail {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
    pub related: Option<(Span, &'static str)>,
    /// Nothing after it can be read.
    pub fatal: bool,
}

pub(crate) type Scan<T> = Result<T, Fault>;

impl Fault {
    #[cold]
    pub(crate) fn new(span: Span, message: impl Into<String>) -> Self {
        Self(Box::new(FaultDetail { span, message: message.into(), help: None, related: None, fatal: false }))
    }

    #[cold]
    pub(crate) fn too_deep(span: Span) -> Self {
        Self::new(span, format!("the nesting is deeper than the limit of {} levels", usdlook_sdf::MAX_DEPTH)).fatal()
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub(crate) fn related(mut self, span: Span, message: &'static str) -> Self {
        self.0.related = Some((span, message));
        self
    }

    pub(crate) fn fatal(mut self) -> Self {
        self.0.fatal = true;
        self
    }
}

/// The start of `text`, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 60;
    let line = text.split(['\r', '\n']).next().unwrap_or_default();
    let shown = &line[..line.floor_char_boundary(LONGEST)];
    if shown.len() < text.len() { format!("{shown}…") } else { shown.into() }
}
