//! What reading a file gives.

use serde::{Deserialize, Serialize};

/// A file without text or pictures has no sections and no scans.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    pub title: Option<String>,
    pub sections: Vec<Section>,
    /// The targets of Obsidian's `[[links]]`, each once, without the heading or label.
    pub links: Vec<String>,
    pub scans: Vec<Scan>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    /// The path of headings, outermost first. Sheet names, slide titles and chapters are headings too.
    pub heading: Vec<String>,
    /// The PDF page or the slide, from 1.
    pub page: Option<u32>,
    pub form: Form,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    Markdown,
    Plain,
    Code,
    /// One table row a line, each with its column names: `Name: Ada; Age: 36`.
    Rows,
}

/// An image, or a PDF page with no text layer or little beside a picture. No larger than a vision model accepts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scan {
    pub page: Option<u32>,
    /// `image/png` or `image/jpeg`.
    pub media_type: String,
    pub bytes: Vec<u8>,
}

/// With their headings and pages.
pub fn text_of(sections: &[Section]) -> String {
    let (mut paragraphs, mut heading, mut page) = (Vec::new(), &[][..], None);
    for section in sections {
        let new_page = section.page.filter(|_| section.page != page);
        paragraphs.extend(new_page.map(|page| format!("[{}]", matins_config::say!("source-page", page = page))));
        let shared = heading.iter().zip(&section.heading).take_while(|(a, b)| a == b).count();
        let titles = section.heading.iter().zip(1..).skip(shared);
        paragraphs.extend(titles.map(|(title, depth)| format!("{} {title}", "#".repeat(depth))));
        paragraphs.extend(Some(section.text.trim_matches('\n').to_owned()).filter(|text| !text.is_empty()));
        (heading, page) = (&section.heading, section.page);
    }
    paragraphs.join("\n\n")
}
