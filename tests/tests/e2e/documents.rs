//! Reading files, however they were saved, and those that are dropped in Discord.

use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_STANDARD, Engine};
use matins_tests::discord::{DM, Draft, GENERAL, Id};
use matins_tests::model::Protocol;
use matins_tests::{Scene, assert_has, assert_lacks, eventually, public_data, scenario};

use crate::inputs::PIXEL;

async fn read(s: &Scene, name: &str, content: impl AsRef<[u8]>) -> String {
    s.write(name, content);
    s.run(&["read", name]).await.ok()
}

fn upload(s: &Scene, channel: Id, text: &str, name: &str, content: &str) -> Id {
    s.owner.sends(
        channel,
        Draft { text, file: Some((name, "application/octet-stream", content.as_bytes())), ..Draft::default() },
    )
}

/// The commands of a test have no `PATH`, but a search falls back to the system's folders.
fn hide_tesseract(s: &mut Scene) {
    s.set_env("PATH", s.path("bin"));
}

#[tokio::test]
async fn every_public_document_reads_correctly() {
    let Some(folder) = public_data("documents") else { return };
    scenario(async |s| {
        for (file, wanted, unwanted) in [
            ("markitdown/test.docx", "# Introduction", "base64"),
            ("markitdown/test_with_comment.docx", "This is a test comment", "base64"),
            ("markitdown/test.xlsx", "Beta: 6ff4173b", "NaN"),
            ("markitdown/test.xls", "affc7dad-52dc-4b98-9b5d-51e65d8a8ad0", "NaN"),
            ("markitdown/test.pptx", "a3f6004b-6f4f-4ea8-bee3-3741f4dc385f", "base64"),
            ("markitdown/test.epub", "This is a blockquote for testing", "<p>"),
            ("markitdown/test.pdf", "While there is contemporaneous exploration of multi-agent approaches", "\u{fffd}"),
            ("markitdown/test_blog.html", "an example where high cost can easily prevent a generic complex", "<div"),
            ("markitdown/test_wikipedia.html", "Microsoft was founded by Bill Gates", "move to sidebar"),
            ("markitdown/test_mskanji.csv", "名前: 髙橋淳; 年齢: 35; 住所: 名古屋", "\u{fffd}"),
            ("multicolumn.pdf", "Lorem ipsum dolor sit amet, consectetuer adipiscing elit. Ut purus elit", "\u{fffd}"),
            ("korean-constitution.pdf", "대한민국은 민주공화국이다", "\u{fffd}"),
        ] {
            let text = s.run(&["read", folder.join(file).to_str().unwrap()]).await.ok();
            assert_has(&text.split_whitespace().collect::<Vec<_>>().join(" "), wanted);
            assert_lacks(&text, unwanted);
        }
    })
    .await;
}

#[tokio::test]
async fn a_passage_of_a_pdf_is_cited_with_its_page() {
    let Some(file) = public_data("documents/korean-constitution.pdf") else { return };
    scenario(async |s| {
        s.run(&["index", "--no-wait", file.to_str().unwrap()]).await.ok();
        let found = s.run(&["search", "--limit", "1", "대통령의 임기"]).await.ok();
        assert_has(&found, "page ");
    })
    .await;
}

#[tokio::test]
async fn a_table_reads_the_same_however_a_spreadsheet_saved_it() {
    scenario(async |s| {
        let clean = "Name,Town,Age\nRenée Müller,Zürich,36\nJürgen Größe,Köln,41\n";
        let rows = read(s, "people.csv", clean).await;
        assert_has(&rows, "Name: Renée Müller; Town: Zürich; Age: 36");
        let utf16: Vec<_> =
            format!("\u{feff}{}", clean.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
        let windows: Vec<_> =
            clean.replace(',', ";").replace('\n', "\r\n").chars().map(|character| character as u8).collect();
        let titled = format!("Members in 2026,,\n,,\n{clean},,\n").into_bytes();
        for saved in [
            utf16,
            windows,
            titled,
            format!("\u{feff}sep=|\r{}", clean.replace(',', "|").replace('\n', "\r")).into_bytes(),
        ] {
            assert_has(&read(s, "people.csv", saved).await, rows.trim());
        }
    })
    .await;
}

#[tokio::test]
async fn a_chunk_keeps_its_heading_path_and_a_long_section_is_cut() {
    scenario(async |s| {
        let long: String = (0..200).map(|number| format!("Step {number} tightens another valve. ")).collect();
        s.index(
            "manual.md",
            &format!("---\ntags: [plumbing]\n---\n# House\n\n## Boiler\n\n{long}See [[Spare parts|the list]]."),
        )
        .await;
        assert_has(&s.run(&["search", "--limit", "1", "spare parts"]).await.ok(), "House > Boiler");
        assert_has(&s.search("plumbing").await, "plumbing");
        s.index("short words.txt", &"We go up to a hut at six. ".repeat(80)).await;
        let hits = s.search("tightens a valve").await + &s.search("hut").await;
        assert!(hits.lines().count() > 3 && hits.lines().all(|hit| hit.split_whitespace().count() < 256), "{hits}");
    })
    .await;
}

#[tokio::test]
async fn a_bad_file_costs_only_itself_and_is_named_with_the_reason() {
    scenario(async |s| {
        s.write("mixed/cut.pdf", "%PDF-1.7\n1 0 obj\n<< /Type");
        s.write("mixed/cut.docx", b"PK\x03\x04 and then nothing");
        s.write("mixed/empty.md", "");
        s.write("mixed/good.md", "The stopcock is under the stairs.");
        std::fs::File::create(s.path("mixed/huge.txt")).unwrap().set_len(300 << 20).unwrap();
        let complaints = s.run(&["index", "mixed"]).await.stderr;
        for (file, reason) in
            [("cut.pdf", "damaged"), ("cut.docx", "damaged"), ("empty.md", "no text"), ("huge.txt", "256 MB")]
        {
            assert_has(complaints.lines().find(|line| line.contains(file)).unwrap_or_default(), reason);
        }
        assert_has(&s.search("stopcock").await, "stairs");
        assert_eq!(s.status().await["memory"]["unread_files"], 4);
    })
    .await;
}

#[tokio::test]
async fn a_picture_is_read_by_the_vision_model_or_tesseract_or_said_to_have_no_text() {
    scenario(async |s| {
        hide_tesseract(s);
        s.write("receipt.png", BASE64_STANDARD.decode(PIXEL).unwrap());
        let complaint = s.run(&["index", "receipt.png"]).await.failed();
        assert_has(&complaint, "no text");
        assert_has(&complaint, "Tesseract");
        assert_eq!(s.model.call_count(), 0);

        let seeing = s.add_model(Protocol::Anthropic).await;
        s.add_settings("roles = [\"vision\"]");
        seeing.says("Total due: 41 crowns");
        s.run(&["index", "receipt.png"]).await.ok();
        assert_eq!(seeing.last_prompt().images().len(), 1);
        assert_has(&s.search("crowns").await, "Total due");
    })
    .await;
}

#[tokio::test]
async fn a_scanned_pdf_is_read_by_the_installed_tesseract() {
    let Some(file) = public_data("documents/markitdown/MEDRPT-2024-PAT-3847_medical_report_scan.pdf") else { return };
    scenario(async |s| {
        let path = std::env::var_os("PATH").unwrap();
        let is_installed = |folder: std::path::PathBuf| {
            folder.join("tesseract").metadata().is_ok_and(|file| file.permissions().mode() & 0o100 != 0)
        };
        assert!(std::env::split_paths(&path).any(is_installed), "scripts/test installs Tesseract");
        s.set_env("PATH", path);
        let text = s.run(&["read", file.to_str().unwrap()]).await.ok();
        assert_has(&text.to_lowercase(), "patient");
        assert_has(&text, "[page 3]");
    })
    .await;
}

#[tokio::test]
async fn an_upload_is_acknowledged_with_no_model_and_goes_with_its_message() {
    scenario(async |s| {
        s.serve().await;
        let message = upload(s, DM, "", "keys.csv", "Door,Code\nCellar,QP9032\n");
        assert_has(&s.discord.notice(DM).await.text, "Indexed keys.csv");
        assert_eq!(s.model.call_count(), 0);
        assert_eq!(s.sources(&["QP9032"]).await[0], "keys.csv");

        s.owner.deletes(message);
        eventually("the upload to be forgotten", async || !s.search("QP9032").await.contains("QP9032")).await;
    })
    .await;
}

#[tokio::test]
async fn the_far_end_of_a_long_upload_is_used_in_the_same_turn() {
    scenario(async |s| {
        s.serve().await;
        let filler: String = (0..1500).map(|number| format!("Clause {number} repeats the usual terms.\n\n")).collect();
        s.model.says("Ninety days.");
        upload(
            s,
            DM,
            "How long is the notice period?",
            "lease.md",
            &format!("{filler}The notice period is ninety days."),
        );
        assert_has(&s.discord.reply(DM).await.text, "Indexed lease.md");
        assert_has(s.model.last_prompt().context(), "ninety days");
    })
    .await;
}

#[tokio::test]
async fn an_upload_has_the_audience_of_where_it_was_posted() {
    scenario(async |s| {
        s.serve().await;
        upload(s, DM, "", "mine.txt", "The ferry booking reference is QP9032.");
        s.discord.notice(DM).await;
        upload(s, GENERAL, "@matins", "ours.txt", "The ferry leaves from pier ZX4471.");
        s.discord.notice(GENERAL).await;
        s.owner.runs(GENERAL, "clear", &[]).await;

        s.model.says("From the pier.");
        s.owner.says(GENERAL, "@matins what do we know of the ferry?");
        s.discord.reply(GENERAL).await;
        assert_has(&s.model.last_prompt().text(), "ZX4471");
        assert_lacks(&s.model.last_prompt().text(), "QP9032");
    })
    .await;
}

#[tokio::test]
async fn an_upload_that_cannot_be_read_is_explained() {
    scenario(async |s| {
        s.serve().await;
        upload(s, DM, "", "report.pdf", "%PDF-1.7 and then nothing");
        assert_has(&s.discord.notice(DM).await.text, "damaged");
    })
    .await;
}
