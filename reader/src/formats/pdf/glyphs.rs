//! What a page draws: its characters with their places, and whether there is more to see than they tell.

use hayro::hayro_interpret::font::{self, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, SoftMask, TransformExt, interpret_page,
};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{BezPath, Point, Rect, Vec2};

const UNITS_PER_EM: f64 = 1000.0;
/// Up to this many characters around a large picture are a stamp, margins or a caption, not its text layer.
const LONGEST_CAPTION: usize = 500;
/// Slides have few words anyway, and often a picture for a background.
const LONGEST_CAPTION_IN_LANDSCAPE: usize = 40;

/// Measured in points along and across the direction of writing, so that turned text reads like any other.
pub(super) struct Glyph {
    pub text: String,
    pub start: f64,
    pub end: f64,
    pub baseline: f64,
    pub size: f64,
    pub direction: Vec2,
}

#[derive(Default)]
pub(super) struct Drawing {
    pub glyphs: Vec<Glyph>,
    /// Glyphs whose font does not say which characters they are.
    unknown: usize,
    has_shapes: bool,
    picture_area: f64,
    /// Invisible text is what a scanner has already recognised.
    is_recognised: bool,
    bounds: Rect,
}

impl Drawing {
    pub fn of<'a>(page: &'a Page<'a>, cache: &InterpreterCache<'a>) -> Self {
        let (width, height) = page.render_dimensions();
        let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
        let upright = page.initial_transform(true).to_kurbo();
        let mut context = Context::new(upright, bounds, cache, page.xref(), InterpreterSettings::default());
        let mut drawing = Self { bounds, ..Self::default() };
        interpret_page(page, &mut context, &mut drawing);
        drawing
    }

    pub fn is_garbled(&self) -> bool {
        self.unknown > self.glyphs.len()
    }

    pub fn needs_scan(&self) -> bool {
        let is_landscape = self.bounds.width() > self.bounds.height();
        let longest = if is_landscape { LONGEST_CAPTION_IN_LANDSCAPE } else { LONGEST_CAPTION };
        match self.glyphs.iter().filter(|glyph| !glyph.text.trim().is_empty()).count() {
            _ if self.unknown * 4 > self.glyphs.len() => true,
            0 => self.has_shapes || self.picture_area > 0.0,
            characters => characters <= longest && self.picture_area * 3.0 > self.bounds.area() && !self.is_recognised,
        }
    }
}

impl<'a> Device<'a> for Drawing {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        self.is_recognised |= matches!(mode, DrawMode::Invisible);
        let is_vertical = run.writing_mode() == WritingMode::Vertical;
        for glyph in run.glyphs() {
            let text = match glyph.as_unicode() {
                Some(BfString::Char(character)) => character.to_string(),
                Some(BfString::String(text)) => text,
                None => {
                    self.unknown += 1;
                    continue;
                }
            };
            let advance = match &**glyph {
                _ if is_vertical => None,
                font::Glyph::Outline(glyph) => glyph.advance_width(),
                font::Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let place = props.transform * glyph.transform();
            let origin = place * Point::ZERO;
            let (right, up) = (place * Point::new(1.0, 0.0) - origin, place * Point::new(0.0, 1.0) - origin);
            let forward = if is_vertical { -up } else { right };
            let direction = forward.normalize();
            let start = direction.dot(origin.to_vec2());
            if start.is_finite() {
                self.glyphs.push(Glyph {
                    text,
                    start,
                    end: start + forward.length() * advance.map_or(UNITS_PER_EM, f64::from),
                    baseline: direction.cross(origin.to_vec2()),
                    size: up.length() * UNITS_PER_EM,
                    direction,
                });
            }
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        self.picture_area += props.transform.determinant().abs() * f64::from(image.width()) * f64::from(image.height());
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {
        self.has_shapes = true;
    }

    /// A page with nothing but a background or rules is blank.
    fn draw_rect(&mut self, _: &Rect, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode, _: bool, _: bool) {}
    fn pop_transparency_group(&mut self) {}
}
