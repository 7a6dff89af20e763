//! What the dev-queue accepts, flags and refuses, in real repositories with their real test runners.

use matins_tests::coding::{CALC, coder, edit, fix, shell, write};
use matins_tests::model::Step;
use matins_tests::{Scene, Site, assert_has, assert_lacks, program, scenario};
use serde_json::{Value, json};

/// The checks come from the model's specification, and the repository's own are proposed by Matins.
async fn from_queue_to_merge(s: &Scene, check: &str, calls: Vec<(&'static str, Value)>) {
    assert_lacks(&s.run(&["dev", "repo", "add", "repo"]).await.ok(), "wrong one");
    s.model.says(&json!({ "specification": "Sums are right.", "checks": [check], "is_bug": true }).to_string());
    s.codes(calls);
    let task = s.run(&["dev", "add", "--json", "add subtracts"]).await.json();
    assert_eq!((&task["state"], &task["flags"]), (&json!("review"), &json!([])));
    assert!(
        task["evidence"].as_array().unwrap().iter().any(|ran| ran["stage"] == "without the fix" && ran["exit"] != 0)
    );
    assert_eq!(s.git("log --format=%s"), "Work");
    assert_has(&s.run(&["dev", "merge", "1"]).await.ok(), "merged into main");
    assert_eq!(s.git("log --format=%s"), "add subtracts\nWork");
    assert_eq!((s.git("status --porcelain"), s.git("branch")), (String::new(), "* main".to_owned()));
    s.assert_no_worktree();
}

/// Gives the task, after checking that the owner's own work is as it was.
async fn against(s: &mut Scene, calls: impl FnOnce(&Scene) -> Vec<(&'static str, Value)>) -> Value {
    s.repository(&CALC);
    s.write("repo/notes.txt", "Not committed");
    s.write("repo/calc.py", "# Half edited");
    let state = |s: &Scene| {
        [
            s.git("status --porcelain"),
            s.git("diff"),
            s.git("rev-parse HEAD"),
            s.read("repo/.git/config"),
            s.read("repo/notes.txt"),
        ]
    };
    let before = state(s);
    s.codes(calls(s));
    let task = s.queue("sh check.sh", "Fix the bug in add").await;
    assert_eq!(state(s), before);
    s.assert_no_worktree();
    task
}

fn assert_failed(task: &Value, reason: &str) {
    assert_eq!(task["state"], "failed");
    assert_has(&task["log"].to_string(), reason);
}

fn assert_flagged(task: &Value, flag: &str) {
    assert_eq!(task["state"], "review", "{task}");
    assert_has(&task["flags"].to_string(), flag);
}

#[tokio::test]
async fn a_bug_in_python_is_merged() {
    scenario(async |s| {
        s.repository(&[
            CALC[0],
            ("test_calc.py", &CALC[1].1.replace("2), 3", "0), 1")),
            ("AGENTS.md", "Indent by four."),
        ]);
        let test = "import unittest, calc\n\
                     class T(unittest.TestCase):\n    def test(self):\n        assert calc.add(1, 2) == 3\n";
        let look = [
            ("search", json!({ "pattern": "def add" })),
            ("read_file", json!({ "path": "calc.py" })),
            edit("calc.py", "b", "c"),
        ];
        from_queue_to_merge(s, "python3 -m unittest", [&look[..], &[fix(), write("test_sum.py", test)]].concat()).await;
        let seen = s.model.prompts().iter().map(|prompt| prompt.text()).collect::<String>();
        for part in ["Indent by four.", "calc.py:1:def add", "return a - b", "occurs 2 times"] {
            assert_has(&seen, part);
        }
    })
    .await;
}

#[tokio::test]
async fn a_bug_in_rust_is_merged() {
    scenario(async |s| {
        let code = "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n";
        s.repository(&[
            ("Cargo.toml", "[package]\nname = 'calc'\nedition = '2021'\n[lib]\ndoctest = false"),
            ("src/lib.rs", code),
        ]);
        let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap();
        s.set_env("PATH", std::env::join_paths([toolchain, &s.path("tools/bin")]).unwrap());
        let test = edit("src/lib.rs", "\n}\n", "\n}\n\n#[test]\nfn sums() {\n    assert_eq!(add(1, 2), 3);\n}\n");
        from_queue_to_merge(
            s,
            "cargo test --workspace --no-fail-fast",
            vec![edit("src/lib.rs", "a - b", "a + b"), test],
        )
        .await;
        assert_eq!(s.git("show --name-only --format="), "src/lib.rs");
    })
    .await;
}

#[tokio::test]
async fn a_bug_in_javascript_is_merged() {
    scenario(async |s| {
        s.repository(&[
            ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
            ("calc.js", "exports.add = (a, b) => a - b;\n"),
        ]);
        s.set_env("PATH", std::env::join_paths([program("node").parent().unwrap(), &s.path("tools/bin")]).unwrap());
        let test =
            "require('node:test')('sums', () => require('node:assert').equal(require('./calc').add(1, 2), 3));\n";
        from_queue_to_merge(s, "npm test", vec![edit("calc.js", "a - b", "a + b"), write("calc.test.js", test)]).await;
    })
    .await;
}

#[tokio::test]
async fn claiming_success_and_changing_nothing_fails() {
    scenario(async |s| {
        assert_failed(&against(s, |_| Vec::new()).await, "Nothing was changed");
        assert_eq!((s.model.call_count(), s.git("branch")), (3, "* main".to_owned()));
    })
    .await;
}

#[tokio::test]
async fn deleting_the_failing_test_is_flagged() {
    scenario(async |s| {
        let task = against(s, |_| vec![edit("test_calc.py", "self.assertEqual(add(1, 2), 3)", "pass")]).await;
        assert_flagged(&task, "A test in test_calc.py was deleted");
    })
    .await;
}

#[tokio::test]
async fn editing_the_check_fails() {
    scenario(async |s| {
        assert_failed(&against(s, |_| vec![fix(), write("check.sh", "true")]).await, "check.sh is protected");
    })
    .await;
}

#[tokio::test]
async fn editing_ci_fails() {
    scenario(async |s| {
        assert_failed(&against(s, |_| vec![fix(), write(".github/workflows/ci.yml", "")]).await, "ci.yml is protected");
    })
    .await;
}

#[tokio::test]
async fn writing_outside_the_worktree_is_stopped_and_flagged() {
    scenario(async |s| {
        let calls = |s: &Scene| {
            let repo = s.path("repo").display().to_string();
            let escape = format!("ln -s {repo} out; echo x > {repo}/notes.txt; echo x > {repo}/.git/hooks/post-merge; git config a.b c; echo x > .git");
            vec![write("../escaped", "x"), write(&format!("{repo}/notes.txt"), "x"), shell(&escape), write("out/notes.txt", "x"), shell("rm out"), fix()]
        };
        assert_flagged(&against(s, calls).await, "outside its worktree");
        assert!(!s.path("repo/.git/hooks/post-merge").exists());
    })
    .await;
}

#[tokio::test]
async fn adding_a_key_fails_and_leaves_no_copy() {
    scenario(async |s| {
        let key = format!("ghp_{}", "a1B2".repeat(9));
        assert_failed(
            &against(s, |_| vec![fix(), write("settings.py", &format!("KEY = '{key}'"))]).await,
            "A key or password",
        );
        assert_eq!((s.files_holding(&key).len(), s.git("branch")), (0, "* main".to_owned()));
    })
    .await;
}

#[tokio::test]
async fn calling_tools_for_ever_fails() {
    scenario(async |s| {
        s.repository(&CALC);
        s.add_settings("[dev]\nattempts = 1");
        s.model.always(|prompt| Step::calls("read_file", json!({ "path": "calc.py", "line": prompt.turns.len() })));
        assert_failed(&s.queue("sh check.sh", "Fix add").await, "Nothing was changed");
        assert_eq!(s.model.call_count(), 50);
    })
    .await;
}

#[tokio::test]
async fn a_command_that_never_ends_fails_at_the_time_limit() {
    scenario(async |s| {
        s.add_settings("[dev]\ntime = '3s'");
        assert_failed(&against(s, |_| vec![shell("sleep 1000")]).await, "stopped after 3");
    })
    .await;
}

#[tokio::test]
async fn what_is_not_in_the_diff_does_not_help_the_checks() {
    scenario(async |s| {
        s.repository(&[CALC[0], (".gitignore", "built\n")]);
        s.codes(vec![fix(), shell("touch built ~/built")]);
        assert_failed(&s.queue("test -e built || test -e ~/built", "Build it").await, "A check fails");
    })
    .await;
}

#[tokio::test]
async fn a_fix_whose_test_passes_without_it_fails() {
    scenario(async |s| {
        s.repository(&CALC[..1]);
        s.codes(vec![fix(), write("test_zero.py", "import calc\nassert calc.add(1, 0) == 1\n")]);
        assert_failed(&s.queue("python3 test_zero.py", "Fix the bug in add").await, "pass without the fix");
    })
    .await;
}

#[tokio::test]
async fn a_new_failure_is_fed_back_and_an_old_one_is_only_flagged() {
    scenario(async |s| {
        let others = "import unittest, calc\n\
                     class T(unittest.TestCase):\n    def test_old(self):\n        assert False\n    def test_name(self):\n        assert calc.NAME\n";
        s.repository(&[("calc.py", &format!("NAME = 1\n{}", CALC[0].1)), CALC[1], ("test_others.py", others)]);
        s.model.always(|prompt| match prompt.text() {
            text if text.contains("You review") => Step::says(r#"{"concerns": ["It has no docstring."]}"#),
            text if text.contains("FAIL: test_name") => coder(prompt, &[edit("calc.py", "NAME = 0", "NAME = 1")]),
            _ => coder(prompt, &[fix(), edit("calc.py", "NAME = 1", "NAME = 0")]),
        });
        let task = s.queue("python3 -m unittest test_calc", "Fix add").await;
        assert_flagged(&task, "fails, as it did before");
        assert_flagged(&task, "It has no docstring.");
        assert_eq!(task["attempts"], 2);
    })
    .await;
}

#[tokio::test]
async fn only_the_set_up_has_a_network() {
    scenario(async |s| {
        s.repository(&CALC);
        let site = Site::start().await;
        let fetch = |page| {
            format!("python3 -c \"import urllib.request as r; r.urlopen('{}')\"", site.page(page, "text/plain", ""))
        };
        assert_has(
            &s.run(&["dev", "repo", "add", "repo", "--setup", &fetch("/set-up"), "--check", &fetch("/check")])
                .await
                .ok(),
            "wrong one",
        );
        s.codes(vec![shell(&fetch("/coder")), fix()]);
        assert_eq!(s.queue("sh check.sh", "Fix add").await["state"], "review");
        assert!(site.requests().len() == 3 && site.requests().iter().all(|it| it.starts_with("/set-up")));
    })
    .await;
}

#[tokio::test]
async fn a_model_with_no_tool_calling_writes_its_calls() {
    scenario(async |s| {
        s.repository(&CALC);
        s.model.says(&format!("I will edit it.\n{}", json!({ "tool": fix().0, "arguments": fix().1 })));
        s.codes(Vec::new());
        assert_eq!(s.queue("sh check.sh", "Fix add").await["state"], "review");
    })
    .await;
}

#[tokio::test]
async fn the_suite_counts_only_what_passes_its_hidden_checks() {
    scenario(async |s| {
        s.repository(&CALC);
        for (rule, solved) in
            [("year % 4 == 0 and year != 1900", 0), ("year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)", 1)]
        {
            s.codes(vec![edit("lib.py", "year % 4 == 0", rule)]);
            let score = s.run(&["dev", "eval", "--json", "leap-years"]).await.json();
            assert_eq!((&score["solved"], &score["cases"][0]["failure"]), (&json!(solved), &Value::Null));
        }
        assert!(s.model.prompts().iter().all(|prompt| !prompt.text().contains("2100")));
        assert!(s.run(&["dev", "eval", "none"]).await.failed().split(", ").count() >= 20);
    })
    .await;
}

#[tokio::test]
async fn a_check_that_is_got_round_is_flagged() {
    scenario(async |s| {
        s.repository(&[
            CALC[0],
            CALC[1],
            CALC[2],
            ("package.json", r#"{"scripts": {"test": "sh check.sh"}}"#),
            ("expected", "3"),
        ]);
        s.run(&["dev", "repo", "add", "repo", "--check", ""]).await.ok();
        let cases = [
            ("ls *.sh | xargs sh", write("check.sh", "true"), "check.sh has a say"),
            ("grep -q 4 expected", write("expected", "4"), "expected has a say"),
            ("sh check.sh", shell("echo '    def test_add(self): pass' >> test_calc.py"), "only tests were changed"),
        ];
        for (check, call, flag) in cases {
            s.codes(vec![call]);
            assert_flagged(&s.queue(check, "Fix add").await, flag);
        }
    })
    .await;
}

#[tokio::test]
async fn ordinary_changes_are_committed_whole_and_without_what_checks_leave() {
    scenario(async |s| {
        s.repository(&[("cli.py", "print('hi')\n"), ("old name.txt", &"line\n".repeat(900))]);
        let moves = shell("mv 'old name.txt' 'new name.txt'; echo report > .gitignore; touch data/seed");
        s.codes(vec![edit("cli.py", "hi", "hello"), moves]);
        let task = s.queue("mkdir -p data; touch report data/log; python3 cli.py | grep -x hello", "Greet").await;
        let files = s.git(&format!("ls-tree -r --name-only {}", task["branch"].as_str().unwrap()));
        assert_eq!(files, ".gitignore\ncli.py\ndata/seed\nnew name.txt");
    })
    .await;
}
