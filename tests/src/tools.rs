//! What tests of tools do again and again.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::Scene;
use crate::text::{items, string};

impl Scene {
    /// Has the model make one call in a terminal turn, and gives the result that it got.
    pub async fn call(&self, tool: &str, arguments: Value) -> String {
        self.model.calls(tool, arguments);
        self.tell("Go ahead").await.tool_results().concat()
    }

    pub async fn shell(&self, command: &str) -> String {
        self.call("shell", json!({ "command": command })).await
    }

    /// The same for a call that waits for approval. Gives the question's id and its text.
    pub async fn request(&self, tool: &str, arguments: Value) -> (String, String) {
        self.model.calls(tool, arguments);
        self.waits("Go ahead").await
    }

    /// Asks something that ends in a question, and gives its id and its text.
    pub async fn waits(&self, text: &str) -> (String, String) {
        let outcome = self.run(&["ask", "--json", text]).await;
        let printed: Value =
            serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("no question: {outcome:#?}"));
        (printed["question"]["id"].to_string(), outcome.failed())
    }

    /// Answers it, and gives the results that the model then got.
    pub async fn decide(&self, id: &str, choice: &str) -> String {
        self.model.says("That is settled.");
        assert_eq!(self.run(&["approvals", "decide", id, choice]).await.ok(), "That is settled.\n");
        self.model.last_prompt().tool_results().concat()
    }

    /// A file in the owner's own workspace.
    pub fn workspace(&self, name: &str) -> PathBuf {
        self.home().join("workspace/person-1").join(name)
    }

    /// Of every entry of the ledger.
    pub async fn findings(&self) -> Vec<String> {
        items(&self.run(&["ledger", "--json"]).await.json())
            .iter()
            .map(|entry| string(&entry["finding"]).to_owned())
            .collect()
    }

    /// For a state that only time or tampering would bring about.
    pub async fn alter_database(&self, statements: &'static str) {
        let path = self.home().join("matins.db");
        let database = sqlx::SqlitePool::connect(path.to_str().expect("a plain path")).await.expect("the database");
        sqlx::raw_sql(statements).execute(&database).await.expect("valid statements");
        database.close().await;
    }
}
