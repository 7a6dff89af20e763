//! What the gate and the sandbox add to a call: the time between two model requests, as the model server sees it.

use matins_tests::model::Step;
use matins_tests::{Scene, scenario};
use serde_json::{Value, json};

use crate::measure::{median, report};

const TURNS: usize = 21;
const CALLS: usize = 8;

pub async fn run() {
    scenario(async |s| {
        s.serve().await;
        s.shell("echo text > a.txt").await;
        let figures = [
            ("A call that reads a file", "read_file", json!({ "path": "a.txt" })),
            (
                "A call that writes one, with its syncs and its copy for undo",
                "write_file",
                json!({ "path": "b.txt", "content": "text" }),
            ),
            ("A command in the sandbox", "shell", json!({ "command": "true" })),
        ];
        for (figure, tool, arguments) in figures {
            report(figure, format!("{:.1} ms", each_call(s, tool, &arguments).await));
        }
        s.shell("for n in $(seq 1000); do head -c 10000 /dev/urandom > $n; done").await;
        let time = each_call(s, "shell", &json!({ "command": "true" })).await;
        report("The same in a workspace of 1,000 files and 10 MB", format!("{time:.1} ms"));
    })
    .await;
}

/// A round of several calls, so that the model's own request counts for little.
async fn each_call(s: &Scene, tool: &str, arguments: &Value) -> f64 {
    let mut times = Vec::new();
    for _ in 0..TURNS {
        s.model.then((0..CALLS).fold(Step::says(""), |step, _| step.and_calls(tool, arguments.clone())));
        let after = s.tell("Go ahead").await;
        assert!(after.tool_results().iter().all(|result| !result.contains("Refused")));
        let before = &s.model.prompts()[s.model.call_count() - 2];
        times.push((after.received - before.received).as_secs_f64() * 1e3 / CALLS as f64);
    }
    median(times)
}
