//! Word documents and PowerPoint presentations.

use matins_config::say;
use undoc::model::{Block, HeadingLevel, ListType, Paragraph, RevisionType, Section, Table};
use undoc::{FormatType, OoxmlContainer};

use crate::Form;
use crate::draft::Draft;
use crate::problem::{Problem, damaged};
use crate::table::{Header, Merged, unmerge};

pub(super) fn read(bytes: Vec<u8>, draft: &mut Draft) -> Result<(), Problem> {
    let document = undoc::parse_bytes(&bytes).map_err(|error| match error {
        undoc::Error::Encrypted => Problem::Encrypted,
        other => damaged(other),
    })?;
    draft.title(document.metadata.title.as_deref().unwrap_or_default());
    if document.format == FormatType::Pptx {
        document.sections.iter().zip(1..).for_each(|(slide, number)| add_slide(slide, number, draft));
        return Ok(());
    }
    for section in &document.sections {
        section.content.iter().for_each(|block| add_block(block, draft));
    }
    draft.close(1);
    for margin in document.sections.iter().flat_map(|section| [&section.header, &section.footer]).flatten() {
        draft.text(Form::Markdown, &lines(margin));
    }
    add_comments(bytes, draft)
}

fn add_slide(slide: &Section, number: u32, draft: &mut Draft) {
    draft.close(1);
    draft.page(number);
    let title = slide.content.iter().enumerate().find_map(|(index, block)| match block {
        Block::Paragraph(paragraph) if paragraph.heading == HeadingLevel::H1 => Some((index, paragraph)),
        _ => None,
    });
    if let Some((_, title)) = title {
        draft.heading(1, &text(title));
    }
    for (index, block) in slide.content.iter().enumerate() {
        match block {
            _ if title.is_some_and(|(title, _)| title == index) => {}
            // A subtitle is marked as a heading, but nothing belongs under it.
            Block::Paragraph(paragraph) => draft.text(Form::Markdown, &text(paragraph)),
            _ => add_block(block, draft),
        }
    }
    if let Some(notes) = slide.notes.as_deref().map(lines).filter(|notes| !notes.trim().is_empty()) {
        draft.text(Form::Markdown, &say!("read-label-notes", text = notes));
    }
}

fn add_block(block: &Block, draft: &mut Draft) {
    match block {
        Block::Paragraph(heading) if heading.is_heading() => {
            draft.heading(heading.heading.level().into(), &text(heading))
        }
        Block::Paragraph(paragraph) => draft.text(Form::Markdown, &text(paragraph)),
        Block::Table(table) => add_table(table, draft),
        Block::Note { label, content } => draft.text(Form::Markdown, &format!("[^{label}]: {}", lines(content))),
        Block::Image { alt_text: Some(description), .. } => draft.text(Form::Markdown, description),
        _ => {}
    }
}

fn add_table(table: &Table, draft: &mut Draft) {
    draft.text(Form::Markdown, table.caption.as_deref().unwrap_or_default());
    let header_rows = table.rows.iter().take_while(|row| row.is_header).count();
    let merged = |cell: &undoc::model::Cell| Merged {
        text: lines(&cell.content),
        columns: cell.col_span as usize,
        rows: cell.row_span as usize,
    };
    let cells = table.rows.iter().map(|row| row.cells.iter().map(merged).collect()).collect();
    let header = if header_rows > 0 { Header::Rows(header_rows) } else { Header::Unmarked };
    draft.table(unmerge(cells, header_rows), header);
    for nested in table.rows.iter().flat_map(|row| &row.cells).flat_map(|cell| &cell.nested_tables) {
        add_table(nested, draft);
    }
}

fn lines(paragraphs: &[Paragraph]) -> String {
    paragraphs.iter().map(text).collect::<Vec<_>>().join("\n")
}

/// As it reads with all tracked changes accepted.
fn text(paragraph: &Paragraph) -> String {
    let mut text = String::new();
    for run in paragraph.runs.iter().filter(|run| run.revision != RevisionType::Deleted) {
        text += &run.text;
        text.extend(run.note.as_ref().map(|label| format!("[^{label}]")));
        text.extend((run.line_break || run.page_break).then_some('\n'));
    }
    text.extend(paragraph.images.iter().filter_map(|image| Some(format!(" {}", image.alt_text.as_ref()?))));
    let text = text.trim();
    let Some(item) = paragraph.list_info.as_ref().filter(|_| !text.is_empty() && !paragraph.is_heading()) else {
        return text.to_owned();
    };
    let indent = "  ".repeat(item.level.into());
    match (item.list_type, item.number) {
        (ListType::None, _) => text.to_owned(),
        (ListType::Numbered, Some(number)) => format!("{indent}{number}. {text}"),
        _ => format!("{indent}- {text}"),
    }
}

/// The document model leaves Word's comments out.
fn add_comments(bytes: Vec<u8>, draft: &mut Draft) -> Result<(), Problem> {
    let package = OoxmlContainer::from_bytes(bytes).map_err(damaged)?;
    let Some(xml) = package.read_xml_optional("word/comments.xml").map_err(damaged)? else { return Ok(()) };
    for comment in roxmltree::Document::parse(&xml).map_err(damaged)?.root_element().children() {
        let author = comment.attributes().find(|attribute| attribute.name() == "author");
        let pieces = comment.descendants().filter_map(|node| match node.tag_name().name() {
            "t" => node.text(),
            "p" | "br" | "tab" => Some(" "),
            _ => None,
        });
        let text: String = pieces.collect();
        if !text.trim().is_empty() {
            let author = author.map_or("?", |author| author.value());
            draft.text(Form::Markdown, &say!("read-label-comment", author = author, text = text.trim()));
        }
    }
    Ok(())
}
