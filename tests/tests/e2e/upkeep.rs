//! Vectors are made once, survive a change of embedder, and their indexes repair themselves and stay small.

use std::fs;

use matins_tests::model::Protocol;
use matins_tests::{Scene, assert_has, eventually, files_under, scenario};
use sqlx::{Connection, SqliteConnection};

const ABOUT_THE_DOG: &str = "which pet dog";

async fn index_notes(s: &Scene) {
    s.write("notes/biscuit.md", "# Biscuit\n\nOur beagle puppy barks at every postman.");
    s.write("notes/boiler.md", "# Boiler\n\nIts serial number is ZX4471.\n\n# Service\n\nIt is due in March.");
    s.run(&["index", "notes"]).await.ok();
}

fn use_embedding_server(s: &Scene, protocol: Protocol) {
    let provider = if protocol == Protocol::Ollama { "ollama" } else { "openai" };
    s.add_settings(&format!(
        "[embedder]\nprovider = \"{provider}\"\nmodel = \"letters\"\nurl = \"{}\"",
        s.model.origin()
    ));
}

#[tokio::test]
async fn unchanged_text_is_never_embedded_twice() {
    for protocol in [Protocol::Ollama, Protocol::OpenAi] {
        scenario(async |s| {
            use_embedding_server(s, protocol);
            index_notes(s).await;
            s.write("notes/boiler.md", "# Warranty\n\nTen years.\n\n# Boiler\n\nIts serial number is ZX4471.\n\n# Service\n\nIt is due in May.");
            fs::rename(s.path("notes/biscuit.md"), s.path("notes/dog.md")).unwrap();
            fs::copy(s.path("notes/dog.md"), s.path("notes/copy.md")).unwrap();
            s.run(&["index", "notes"]).await.ok();
            fs::remove_dir_all(s.home().join("index")).unwrap();
            assert_has(&s.search("ZX4471").await, "serial number");
            for text in ["beagle", "serial number", "in March", "in May", "Ten years"] {
                assert_eq!(s.model.embedded().iter().filter(|embedded| embedded.contains(text)).count(), 1, "{text}");
            }
        })
        .await;
    }
}

#[tokio::test]
async fn search_keeps_its_old_vectors_until_a_new_embedder_has_caught_up() {
    scenario(async |s| {
        index_notes(s).await;
        use_embedding_server(s, Protocol::Ollama);
        let embedding = s.model.hold_embeddings();
        s.serve().await;
        embedding.reached().await;
        assert_has(&s.sources(&[ABOUT_THE_DOG]).await[0], "biscuit.md");

        embedding.open();
        s.server().logs("new embedder", 1).await;
        assert_has(&s.search("beagle").await, "postman");
        assert_eq!(s.model.embedded().last().unwrap(), "beagle");
        eventually("the old index to go", async || fs::read_dir(s.home().join("index")).unwrap().count() == 1).await;
    })
    .await;
}

#[tokio::test]
async fn an_embedder_that_is_down_is_named_and_keywords_still_work() {
    scenario(async |s| {
        use_embedding_server(s, Protocol::OpenAi);
        s.model.refuse_embeddings();
        s.write("boiler.md", "Its serial number is ZX4471.");
        assert_has(&s.run(&["index", "boiler.md"]).await.failed(), "openai/letters");
        assert_has(&s.search("ZX4471").await, "serial number");
    })
    .await;
}

#[tokio::test]
async fn a_damaged_vector_index_is_rebuilt() {
    for damaged in ["lance", "manifest"] {
        scenario(async |s| {
            index_notes(s).await;
            let files = files_under(&s.home().join("index"));
            let files: Vec<_> =
                files.iter().filter(|file| file.extension().is_some_and(|extension| extension == damaged)).collect();
            assert!(!files.is_empty());
            files.into_iter().for_each(|file| fs::write(file, "scribble").unwrap());
            assert_has(&s.sources(&[ABOUT_THE_DOG]).await[0], "biscuit.md");
        })
        .await;
    }
}

#[tokio::test]
async fn a_damaged_keyword_index_blocks_neither_writes_nor_search() {
    for damage in [
        "UPDATE chunk_terms_data SET block = x'ffffffffffffffff'",
        "DELETE FROM chunk_terms_data",
        "DROP TABLE chunk_terms",
    ] {
        scenario(async |s| {
            s.add_settings("[embedder]\nprovider = \"none\"");
            index_notes(s).await;
            let mut database = SqliteConnection::connect(s.home().join("matins.db").to_str().unwrap()).await.unwrap();
            sqlx::raw_sql(damage).execute(&mut database).await.unwrap();
            database.close().await.unwrap();

            s.run(&["remember", "The stopcock is under the stairs"]).await.ok();
            assert_has(&s.search("ZX4471").await, "serial number");
            assert_has(&s.search("stopcock").await, "stairs");
        })
        .await;
    }
}

#[tokio::test]
async fn the_data_folder_stays_in_proportion_to_its_text_through_many_edits() {
    scenario(async |s| {
        use_embedding_server(s, Protocol::Ollama);
        let write = |version: usize| {
            let section = |number| {
                format!(
                    "# Part {number}\n\n{}\n\n",
                    format!("Version {version} of part {number} says this. ").repeat(10)
                )
            };
            s.write("book.md", (0..300).map(section).collect::<String>());
        };
        write(0);
        s.run(&["index", "book.md"]).await.ok();
        let (fresh, files) = (s.disk_use(), files_under(&s.home()).len());
        assert!(fresh < 300 * 6000, "{fresh} bytes for 300 chunks");
        for version in 1..=8 {
            write(version);
            s.run(&["index", "book.md"]).await.ok();
        }
        assert!(s.disk_use() < 2 * fresh, "{} bytes, from {fresh}", s.disk_use());
        assert!(files_under(&s.home()).len() < 3 * files);
    })
    .await;
}
