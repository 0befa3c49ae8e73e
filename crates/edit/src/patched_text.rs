//! A text layer as its last whole parse, and the prims that have been edited since. An edit writes and parses only the
//! lines of its own prim, and gives the bytes that it would give on the whole text.

use std::ops::Range;
use std::sync::Arc;

use usdlook_diagnostic::{Location, SourceFile, Span};
use usdlook_sdf::{Excerpt, LayerData, Patches, Path, PrimId};
use usdlook_stage::Layer;
use usdlook_stage::limits::TEXT_LAYER_BYTES;
use usdlook_usda::{Style, indentation_before, quote};

use crate::restore::{ParsedText, replacements};
use crate::text::edit_in_style;
use crate::{Hunk, UsdOp};

/// Work is counted in bytes parsed. Each edit also copies the list of all earlier ones, at about this much for each.
const WORK_PER_PATCH: usize = 8;

/// However small a layer is, parsing it anew is not worth it for less work than this.
const MIN_WORK_BETWEEN_PARSES: usize = 32 << 10;

/// The whole lines of one prim, in place of some of the base.
struct Patch {
    /// Empty for a prim that the base lacks.
    base: Range<usize>,
    excerpt: Arc<Excerpt>,
    /// Where the lines are in the text of the excerpt.
    lines: Range<usize>,
    /// How many bytes and lines the text gains by it.
    growth: [isize; 2],
}

/// Where the ops on one spec are made.
struct Site {
    prim: Path,
    base: Range<usize>,
    /// The patches that the new one takes the place of.
    patches: Range<usize>,
    /// For a prim that is to be added, a line that stands for the sibling before it.
    sibling: String,
}

#[derive(Clone)]
pub(crate) struct PatchedText {
    pub base: Arc<Layer>,
    /// With the specs of the patches.
    pub layer: Arc<Layer>,
    /// In the order of the text.
    patches: Vec<Arc<Patch>>,
    style: Style,
    /// How much of the start of the text decides the style.
    styled_bytes: usize,
    /// The patches that ops have made, with those that later ones have replaced.
    count: usize,
    work: usize,
}

impl Patch {
    fn text(&self) -> &str {
        &self.excerpt.source.text()[self.lines.clone()]
    }
}

/// Whether the op leaves every spec in its layer, and the layer's own metadata alone. Nor must it be one that can give
/// something a target, as its undo would take a search of the whole stage anyway.
fn can_patch(op: &UsdOp) -> bool {
    match op {
        UsdOp::SetAttribute { .. }
        | UsdOp::SetTimeSample { .. }
        | UsdOp::SetConnection { .. }
        | UsdOp::SetRelationship { .. }
        | UsdOp::ApplyApiSchema { .. }
        | UsdOp::AddVariantSet { .. } => true,
        UsdOp::SetMetadata { path, .. } => path.is_property(),
        _ => false,
    }
}

fn count_lines(text: &str) -> isize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() as isize
}

fn line_start(text: &str, at: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..at]).map_or(0, |line_break| line_break + 1)
}

/// What comes before and after the lines of a prim in its excerpt.
fn frame(prim: Path) -> (String, String) {
    let above: Vec<Path> = prim.ancestors().skip(1).filter(|above| !above.is_root()).collect();
    let mut opening = String::from("#usda 1.0\n");
    for ancestor in above.iter().rev() {
        opening.extend(["over ", &quote(&ancestor.name()), " {\n"]);
    }
    (opening, "}\n".repeat(above.len()))
}

impl PatchedText {
    /// `base` is a USDA layer without errors.
    pub(crate) fn new(base: Arc<Layer>) -> Self {
        let (layer, style) = (base.clone(), Style::default());
        let mut text = Self { base, layer, patches: Vec::new(), style, styled_bytes: 0, count: 0, work: 0 };
        text.take_style();
        text
    }

    fn base_text(&self) -> &str {
        self.base.source.text()
    }

    fn work_of_a_parse(&self) -> usize {
        self.base_text().len().max(MIN_WORK_BETWEEN_PARSES)
    }

    /// Whether the patches have cost as much as parsing the whole text, which gets rid of them.
    pub(crate) fn is_due_for_a_parse(&self) -> bool {
        self.work > self.work_of_a_parse()
    }

    /// The text that stands for a range of the base, which holds these patches.
    fn parts(&self, base: Range<usize>, patches: Range<usize>) -> impl Iterator<Item = &str> {
        let patches = &self.patches[patches];
        let rest = patches.last().map_or(base.start, |last| last.base.end)..base.end;
        let mut done = base.start;
        let parts = patches.iter().flat_map(move |patch| {
            let unchanged = std::mem::replace(&mut done, patch.base.end)..patch.base.start;
            [&self.base_text()[unchanged], patch.text()]
        });
        parts.chain([&self.base_text()[rest]])
    }

    fn all_parts(&self) -> impl Iterator<Item = &str> {
        self.parts(0..self.base_text().len(), 0..self.patches.len())
    }

    fn length(&self) -> usize {
        self.moved(self.base_text().len(), self.patches.len())
    }

    pub(crate) fn text(&self) -> String {
        Vec::from_iter(self.all_parts()).concat()
    }

    pub(crate) fn is(&self, mut text: &str) -> bool {
        if text.len() != self.length() {
            return false;
        }
        for part in self.all_parts() {
            let Some(rest) = text.strip_prefix(part) else { return false };
            text = rest;
        }
        true
    }

    fn take_style(&mut self) {
        let (mut start, mut sampled) = (String::new(), 0);
        for line in self.all_parts().flat_map(|part| part.split_inclusive('\n')) {
            start.push_str(line);
            sampled += usize::from(!line.trim().is_empty());
            if sampled == Style::SAMPLED_LINES {
                break;
            }
        }
        (self.style, self.styled_bytes) = (Style::of(&start), start.len());
    }

    /// `None` if the ops take the whole text, or are refused.
    pub(crate) fn with_ops(&self, ops: &[&UsdOp]) -> Option<Self> {
        if let [UsdOp::RestoreText { hunks, .. }] = ops {
            return self.with_hunks(hunks);
        }
        if !ops.iter().all(|op| can_patch(op)) {
            return None;
        }
        let (mut edited, mut first_change) = (self.clone(), usize::MAX);
        let spec_of = |op: &UsdOp| op.path().map(Path::prim_path);
        for ops in ops.chunk_by(|a, b| spec_of(a) == spec_of(b)) {
            let site = edited.site(spec_of(ops[0])?)?;
            first_change = first_change.min(edited.moved(site.base.start, site.patches.start));
            edited.edit(site, |text| edit_in_style(&text, self.style.clone(), ops).ok())?;
        }
        edited.finish(first_change)
    }

    /// `None` if the hunks do not fit, reach beyond one prim, or take a spec away, which a patch cannot.
    fn with_hunks(&self, hunks: &[Hunk]) -> Option<Self> {
        let holds_all = |spec: &Path| hunks.iter().all(|hunk| hunk.within.starts_with(*spec));
        let site = self.site(hunks.first()?.within.ancestors().find(holds_all)?)?;
        let (mut edited, first_change) = (self.clone(), self.moved(site.base.start, site.patches.start));
        let prim = site.prim;
        let bytes_after_prim =
            |text: &str, data: &LayerData| Some(text.len() - data.prim(data.prim_at(prim)?).syntax.body.end as usize);
        edited.edit(site, |text| {
            let (source, old) = self.parse(text)?;
            let restored = ParsedText { text: source.text(), data: &old }.restore(hunks).ok()?;
            let (_, new) = self.parse(restored.clone())?;
            // Lines inside a prim may close it and open a sibling, whose last brace is then the one that was there.
            if bytes_after_prim(source.text(), &old)? != bytes_after_prim(&restored, &new)? {
                return None;
            }
            old.prims().all(|(_, spec)| new.prim_at(spec.path).is_some()).then_some(restored)
        })?;
        edited.finish(first_change)
    }

    /// Ends a run of edits, which have left the text alone up to the offset `first_change`.
    fn finish(mut self, first_change: usize) -> Option<Self> {
        if self.length() as u64 > TEXT_LAYER_BYTES {
            return None;
        }
        if first_change <= self.styled_bytes {
            self.take_style();
        }
        Some(self)
    }

    /// `None` if the text of an excerpt has errors.
    fn parse(&self, text: String) -> Option<(Arc<SourceFile>, LayerData)> {
        let source = SourceFile::new(self.base.source.path(), text);
        let parsed = usdlook_usda::parse(&source);
        parsed.errors.is_empty().then_some((source, parsed.data))
    }

    /// `change` is given the lines of the site as a layer of their own.
    fn edit(&mut self, site: Site, change: impl FnOnce(String) -> Option<String>) -> Option<()> {
        let old: Vec<&str> = self.parts(site.base.clone(), site.patches.clone()).collect();
        if old.iter().map(|part| part.len()).sum::<usize>() > self.work_of_a_parse() / 2 {
            return None;
        }
        let (old, (opening, closing)) = (old.concat(), frame(site.prim));
        let edited = change(format!("{opening}{}{old}{closing}", site.sibling))?;
        let new = edited.strip_prefix(&opening)?.strip_prefix(&site.sibling)?.strip_suffix(&closing)?;
        if new == old {
            return Some(());
        }
        let (source, data) = self.parse([&opening, new, &closing].concat())?;
        let excerpt = Arc::new(Excerpt { prim: site.prim, source, data });
        let specs = match self.layer.data.patches() {
            Some(earlier) => earlier.with(&excerpt)?,
            None => Patches::new(self.base.clone(), self.base_text().len()).with(&excerpt)?,
        };
        self.layer = Arc::new(self.base.with_patches(specs));
        self.count += 1;
        self.work += new.len() + WORK_PER_PATCH * self.count;
        let replaced = &self.base_text()[site.base.clone()];
        let growth = [new.len() as isize - replaced.len() as isize, count_lines(new) - count_lines(replaced)];
        let patch = Patch { base: site.base, excerpt, lines: opening.len()..opening.len() + new.len(), growth };
        self.patches.splice(site.patches, [Arc::new(patch)]);
        Some(())
    }

    /// The smallest prim outside all variants that can be rewritten, or added, for ops on `spec`.
    fn site(&self, spec: Path) -> Option<Site> {
        let line: Vec<Path> = spec.ancestors().filter(|path| !path.has_variant()).collect();
        if let Some(index) = self.patches.iter().position(|patch| line.contains(&patch.excerpt.prim)) {
            let Patch { base, excerpt, .. } = &*self.patches[index];
            let patches = index..index + 1;
            return Some(Site { prim: excerpt.prim, base: base.clone(), patches, sibling: String::new() });
        }
        let missing = line.iter().take_while(|&&path| self.base.data.prim_at(path).is_none()).count();
        if let Some(&new) = line[..missing].last()
            && let Some(site) = self.site_to_add(new)
        {
            return Some(site);
        }
        line[missing..].iter().find_map(|&prim| self.site_of(prim))
    }

    /// The lines of a prim of the base, if nothing else is on them but a comment at their end.
    fn lines_of(&self, id: PrimId) -> Option<Range<usize>> {
        let (text, syntax) = (self.base_text(), self.base.data.prim(id).syntax);
        let start = indentation_before(text, syntax.header.start as usize)?.start as usize;
        let after = text[syntax.body.end as usize..].split_inclusive('\n').next()?;
        let rest = after.strip_suffix('\n')?.trim_end_matches('\r').trim_start_matches([' ', '\t']);
        let is_alone = rest.is_empty() || rest.starts_with('#') && !rest.contains('\r');
        (is_alone && id != PrimId::ROOT).then(|| start..syntax.body.end as usize + after.len())
    }

    fn site_of(&self, prim: Path) -> Option<Site> {
        let base = self.lines_of(self.base.data.prim_at(prim)?)?;
        let [first, end] = [base.start, base.end].map(|at| self.patches.partition_point(|patch| patch.base.start < at));
        Some(Site { prim, base, patches: first..end, sibling: String::new() })
    }

    /// Where a new prim goes, if the last statement of its parent is a sibling, whose layout it follows.
    fn site_to_add(&self, prim: Path) -> Option<Site> {
        let (text, data) = (self.base_text(), &self.base.data);
        let parent = data.prim(data.prim_at(prim.parent()?)?);
        let last = *parent.children.last()?;
        let lines = self.lines_of(last)?;
        let at = match parent.path.is_root() {
            true => text.len(),
            false => indentation_before(text, parent.syntax.body.end as usize - 1)?.start as usize,
        };
        if !text.get(lines.end..at)?.trim_start().is_empty() || !text[..at].ends_with('\n') {
            return None;
        }
        let last = data.prim(last);
        let indent = &text[lines.start..last.syntax.header.start as usize];
        let sibling = format!("{indent}over {} {{}}\n", quote(&last.path.name()));
        let index = self.patches.partition_point(|patch| patch.base.start <= at);
        Some(Site { prim, base: at..at, patches: index..index, sibling })
    }

    /// Whether `earlier`, from which this text came, has a property in a patched prim that is no longer there.
    pub(crate) fn lacks_property_of(&self, earlier: &Layer) -> bool {
        for Patch { excerpt, .. } in self.patches.iter().map(Arc::as_ref) {
            for (id, spec) in excerpt.data.prims().filter(|(_, spec)| spec.path.starts_with(excerpt.prim)) {
                let Some(old) = earlier.data.prim_at(spec.path) else { continue };
                if earlier.data.properties(old).iter().any(|old| excerpt.data.property(id, old.name).is_none()) {
                    return true;
                }
            }
        }
        false
    }

    /// Where an offset of the base is now, if it comes after that many patches.
    fn moved(&self, offset: usize, patches: usize) -> usize {
        offset.saturating_add_signed(self.patches[..patches].iter().map(|patch| patch.growth[0]).sum())
    }

    fn patches_before(&self, offset: usize) -> usize {
        self.patches.partition_point(|patch| patch.base.end <= offset)
    }

    /// For a place that [`Self::layer`] gave: an offset of the base, the patches before it, and the text from there on
    /// up to the place. `None` for a place in another file.
    fn find(&self, location: &Location) -> Option<(usize, usize, &str)> {
        let at = location.span?.start as usize;
        if Arc::ptr_eq(&location.file, &self.base.source) {
            return Some((at, self.patches_before(at), ""));
        }
        let index = self.patches.iter().position(|patch| Arc::ptr_eq(&patch.excerpt.source, &location.file))?;
        let patch = &self.patches[index];
        Some((patch.base.start, index, patch.excerpt.source.text().get(patch.lines.start..at)?))
    }

    /// The line of the whole text for a place that [`Self::layer`] gave.
    pub(crate) fn line_of(&self, location: &Location) -> Option<u32> {
        let (offset, patches, rest) = self.find(location)?;
        let added: isize = self.patches[..patches].iter().map(|patch| patch.growth[1]).sum();
        Some((self.base.source.line_column(offset as u32).line as isize + added + count_lines(rest)) as u32)
    }

    /// The same place in the whole text, which is put together for this.
    pub(crate) fn in_whole_text(&self, location: &Location) -> Option<Location> {
        let (offset, patches, rest) = self.find(location)?;
        let start = self.moved(offset, patches) + rest.len();
        let span = Span::new(start, start + location.span?.range().len());
        Some(Location::new(&SourceFile::new(self.base.source.path(), self.text()), span))
    }

    /// The hunks that turn this text back into `earlier`, from which it came. `None` if they differ in several prims.
    pub(crate) fn hunks_to(&self, earlier: &Self) -> Option<Vec<Hunk>> {
        let is_same = |(a, b): &(&Arc<Patch>, &Arc<Patch>)| Arc::ptr_eq(a, b);
        let index = self.patches.iter().zip(&earlier.patches).take_while(is_same).count();
        let same_end = self.patches[index..].iter().rev().zip(earlier.patches.iter().rev()).take_while(is_same).count();
        let patch = match &self.patches[index..self.patches.len() - same_end] {
            [] => return Some(Vec::new()),
            [only] => only,
            _ => return None,
        };
        let old: String = earlier.parts(patch.base.clone(), index..earlier.patches.len() - same_end).collect();
        let excerpt = ParsedText { text: patch.excerpt.source.text(), data: &patch.excerpt.data };
        let parent = patch.excerpt.prim.parent()?;
        let header = self.base.data.prim(self.base.data.prim_at(parent)?).syntax.header;
        let parent_start = line_start(self.base_text(), header.start as usize);
        let start = self.moved(patch.base.start, index) - self.moved(parent_start, self.patches_before(parent_start));

        let mut hunks = Vec::new();
        for (range, text) in replacements(patch.text(), &old) {
            let mut hunk = excerpt.hunk(patch.lines.start + range.start..patch.lines.start + range.end, text);
            // The excerpt has only a stand-in for the parent.
            if hunk.within == parent {
                hunk.offset = start + range.start;
            }
            hunks.push(hunk);
        }
        Some(hunks)
    }
}
