//! A bar chart, as data and as a picture.

use std::io::Cursor;

use anyhow::{Context, Result};
use plotters::prelude::*;
use serde::{Deserialize, Serialize};

const SIZE: (u32, u32) = (880, 380);
const FONT: &str = "sans-serif";
const COLOURS: [RGBColor; 4] =
    [RGBColor(66, 120, 200), RGBColor(224, 90, 70), RGBColor(230, 170, 50), RGBColor(150, 155, 165)];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chart {
    pub title: String,
    /// One for each bar.
    pub labels: Vec<String>,
    /// Each with its name and a value for each bar. They are stacked.
    pub series: Vec<(String, Vec<f64>)>,
}

impl Chart {
    /// Of the first `count` series.
    pub fn height(&self, bar: usize, count: usize) -> f64 {
        self.series.iter().take(count).map(|(_, values)| values[bar]).sum()
    }

    pub fn tallest(&self) -> f64 {
        (0..self.labels.len()).map(|bar| self.height(bar, usize::MAX)).fold(0.0, f64::max)
    }

    pub fn png(&self) -> Result<Vec<u8>> {
        plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
            .ok()
            .context("the font is damaged")?;
        let (mut picture, mut png) = (image::RgbImage::new(SIZE.0, SIZE.1), Cursor::new(Vec::new()));
        self.draw(&BitMapBackend::with_buffer(&mut picture, SIZE).into_drawing_area())?;
        picture.write_to(&mut png, image::ImageFormat::Png)?;
        Ok(png.into_inner())
    }

    fn draw(&self, area: &DrawingArea<BitMapBackend<'_>, plotters::coord::Shift>) -> Result<()> {
        area.fill(&WHITE)?;
        let (bars, top) = (self.labels.len(), Some(self.tallest() * 1.2).filter(|top| *top > 0.0).unwrap_or(1.0));
        let mut builder = ChartBuilder::on(area);
        builder.caption(&self.title, (FONT, 22)).margin(16).x_label_area_size(30).y_label_area_size(72);
        let mut chart = builder.build_cartesian_2d(-0.5..bars as f64 - 0.5, 0.0..top)?;
        let label = |at: &f64| self.labels.get(*at as usize).filter(|_| at.fract() == 0.0).cloned().unwrap_or_default();
        let mut mesh = chart.configure_mesh();
        mesh.disable_x_mesh().light_line_style(WHITE).label_style((FONT, 15)).x_labels(bars.min(12)).y_labels(6);
        mesh.x_label_formatter(&label).y_label_formatter(&|value| ((value * 1e6).round() / 1e6).to_string()).draw()?;
        for (at, ((name, _), colour)) in self.series.iter().zip(COLOURS.into_iter().cycle()).enumerate() {
            let bar = |bar: usize| {
                let corners = [(bar as f64 - 0.4, self.height(bar, at)), (bar as f64 + 0.4, self.height(bar, at + 1))];
                Rectangle::new(corners, colour.filled())
            };
            let key = move |(x, y)| Rectangle::new([(x, y - 6), (x + 12, y + 6)], colour.filled());
            chart.draw_series((0..bars).filter(|bar| self.series[at].1[*bar] > 0.0).map(bar))?.label(name).legend(key);
        }
        if self.series.len() > 1 {
            let mut legend = chart.configure_series_labels();
            legend
                .position(SeriesLabelPosition::UpperLeft)
                .label_font((FONT, 15))
                .background_style(WHITE.mix(0.8))
                .draw()?;
        }
        Ok(area.present()?)
    }
}
