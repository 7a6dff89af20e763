//! Which model gets a request, and which may not.

use matins_tests::model::{self, Protocol, Step};
use matins_tests::{assert_has, scenario};

#[tokio::test]
async fn rules_choose_the_role_and_its_chain_falls_back_to_the_main_model() {
    scenario(async |s| {
        let coder = s.add_model(Protocol::Anthropic).await;
        s.add_settings("roles = [\"coding\"]\n[[rules]]\nmatches = \"knitting pattern\"\nrole = \"coding\"");
        for question in ["Why does this Python fail?", "Fix my Knitting pattern"] {
            coder.says("A typo.");
            s.run(&["ask", question]).await.ok();
        }
        s.tell("What is for dinner?").await;
        coder.then(Step::status(401));
        s.tell("Debug this").await;
    })
    .await;
}

#[tokio::test]
async fn a_second_key_takes_over_and_a_model_that_keeps_failing_is_rested() {
    scenario(async |s| {
        s.set_env("OLD_KEY", "a-key-that-was-revoked");
        s.settings(
            &s.model
                .entry(Protocol::OpenAi)
                .replace(&format!("{:?}", model::KEY_VARIABLE), &format!("[\"OLD_KEY\", {:?}]", model::KEY_VARIABLE)),
        );
        s.serve().await;
        for _ in 0..6 {
            s.tell("How are you?").await;
        }
        assert_eq!(s.run(&["usage", "--json"]).await.json()[0]["failed"], 3);
    })
    .await;
}

#[tokio::test]
async fn a_local_model_that_would_not_fit_in_memory_is_not_called() {
    scenario(async |s| {
        s.model.installs(model::NAME);
        s.settings(&format!("{}memory_gb = 100000\n", s.model.entry(Protocol::Ollama)));
        assert_has(&s.run(&["ask", "How are you?"]).await.failed(), "needs about 100000.0 GB");
        assert_eq!(s.model.call_count(), 0);
    })
    .await;
}

#[tokio::test]
async fn a_local_set_up_goes_to_the_cloud_only_with_consent_for_that_request() {
    scenario(async |s| {
        let cloud = s.add_model(Protocol::Anthropic).await;
        s.add_settings("local = false");
        s.model.always(|_| Step::status(400));
        let (id, question) = s.waits("How are you?").await;
        assert_has(&question, "to anthropic/scripted?");
        cloud.says("Well.");
        assert_eq!(s.run(&["approvals", "decide", &id, "approve"]).await.ok(), "Well.\n");

        let (id, _) = s.waits("And now?").await;
        assert_has(&s.run(&["approvals", "decide", &id, "reject"]).await.failed(), "not sent elsewhere");
        s.run(&["memory", "learn"]).await.failed();
        assert_eq!(cloud.call_count(), 1);
    })
    .await;
}

#[tokio::test]
async fn local_only_never_asks_and_zero_spend_uses_only_free_models() {
    scenario(async |s| {
        let (paid, free) = (s.model.entry(Protocol::Anthropic) + "local = false\n", s.model.entry(Protocol::Ollama));
        for mode in ["local_only", "zero_spend"] {
            s.settings(&format!("{mode} = true\n{paid}{free}"));
            s.model.then(Step::status(400));
            assert_has(&s.run(&["ask", "How are you?"]).await.failed(), "ollama/scripted rejected");
            s.settings(&format!("{mode} = true\n{paid}"));
            assert_has(&s.run(&["status"]).await.failed(), "rules out every model");
        }
        assert!(s.model.prompts().iter().all(|prompt| prompt.protocol == Protocol::Ollama));
    })
    .await;
}
