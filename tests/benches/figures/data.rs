//! The public data sets, and searching with many queries at once.

use std::path::Path;

use matins_tests::{Scene, public_data};
use serde_json::Value;

pub fn json_lines(path: &Path) -> Vec<Value> {
    std::fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

pub fn scifact(name: &str) -> Option<Vec<Value>> {
    Some(json_lines(&public_data("passages/scifact")?.join(name)))
}

pub struct Searched {
    pub ms: f64,
    /// A file by its name without the extension, and a message by its id.
    pub sources: Vec<String>,
}

pub async fn search(s: &Scene, options: &[&str], queries: &[String]) -> Vec<Searched> {
    let input: String = queries.iter().map(|query| query.replace(['\n', '\r'], " ") + "\n").collect();
    let printed = s.run_with_input(&[&["search", "--json", "-"], options].concat(), &input).await.ok();
    let name =
        |hit: &Value| Path::new(hit["source"].as_str().unwrap()).file_stem().unwrap().to_string_lossy().into_owned();
    let searched = |line| {
        let result: Value = serde_json::from_str(line).unwrap();
        Searched { ms: result["ms"].as_f64().unwrap(), sources: list(&result["hits"]).iter().map(name).collect() }
    };
    let results: Vec<_> = printed.lines().map(searched).collect();
    assert_eq!(results.len(), queries.len());
    results
}
