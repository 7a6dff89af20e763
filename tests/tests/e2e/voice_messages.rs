//! Recordings are transcribed and answered, and replies are spoken.

use matins_tests::discord::{BOT, DM, Draft, GENERAL, permission};
use matins_tests::sound::errors;
use matins_tests::{Site, assert_has, assert_one_sentence, eventually, program, public_data, scenario};
use serde_json::json;

const QUESTION: &str = "Where did I leave the spare key to the garden shed?";

#[tokio::test]
async fn spoken_text_comes_back_from_every_format_without_its_code_and_links() {
    scenario(async |s| {
        s.give_voice();
        s.spoken("The **train** leaves in the morning [1]. See https://example.org/trains\n```sh\nbanana --force\n```\nBring [your ticket](https://example.org).").await;
        for options in ["-ar 44100 -ac 2 a.mp3", "a.m4a", "-ar 8000 a.wav", "-ar 96000 -sample_fmt s32 a.flac", "-c:a libvorbis a.ogg"] {
            s.ffmpeg(&format!("-i spoken.ogg {options}"));
        }
        let lines = s.run(&["transcribe", "spoken.ogg", "a.mp3", "a.m4a", "a.wav", "a.flac", "a.ogg"]).await.ok();
        assert_eq!(lines.lines().count(), 6);
        for line in lines.lines() {
            assert!(errors("The train leaves in the morning. See. Bring your ticket.", line, "en").0 <= 2, "{line}");
        }
    })
    .await;
}

#[tokio::test]
async fn a_voice_message_is_quoted_and_answered_with_memory_and_not_kept() {
    scenario(async |s| {
        s.give_voice();
        s.remember("The spare key to the shed is under the blue pot").await;
        let question = s.spoken(QUESTION).await;
        s.serve().await;
        s.model.says("Under the blue pot.");
        s.owner.speaks(DM, &question);
        let reply = s.discord.reply(DM).await;
        assert!(reply.text.starts_with("> 🎙️ Where"), "{}", reply.text);
        assert_has(&reply.text, "Under the blue pot.");
        assert_has(&s.model.last_prompt().text(), "is under the blue pot");
        assert_has(&s.search("garden").await, "garden");
        assert!(s.files_holding("OpusHead").is_empty());
    })
    .await;
}

#[tokio::test]
async fn silence_noise_and_bad_files_get_a_sentence_and_no_model() {
    scenario(async |s| {
        s.give_voice();
        s.serve().await;
        for source in ["anullsrc", "anoisesrc=a=0.3", "anoisesrc=c=brown:a=0.02", "sine=f=440"] {
            s.owner.speaks(DM, &s.ffmpeg(&format!("-f lavfi -i {source} -t 5 -c:a libopus n.ogg")));
            assert_eq!(s.discord.notice(DM).await.text, "I heard nothing.", "{source}");
        }
        s.owner.speaks(DM, b"OggS and then nothing of use");
        assert_one_sentence(&s.discord.notice(DM).await.text, &["damaged"]);
        s.ffmpeg("-f lavfi -i anullsrc=r=8000:cl=mono -t 15000 long.flac");
        let outcome = s.run(&["transcribe", "long.flac", "missing.wav", "n.ogg"]).await;
        assert_one_sentence(&outcome.failed(), &["long.flac", "longer than 3 hours"]);
        assert_eq!(outcome.stdout, "\n\n\n");
    })
    .await;
}

#[tokio::test]
async fn languages_are_detected_korean_included() {
    scenario(async |s| {
        let Some(data) = public_data("speech") else { return };
        s.give_voice();
        let manifest = std::fs::read_to_string(data.join("manifest.jsonl")).unwrap();
        for clip in
            manifest.lines().skip(1).step_by(10).map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap())
        {
            let [file, text, language] = ["file", "text", "lang"].map(|key| clip[key].as_str().unwrap());
            let heard = s.run(&["transcribe", data.join(file).to_str().unwrap()]).await.ok();
            let (wrong, all) = errors(text, &heard, language);
            assert!(wrong * 2 < all, "{text}\n{heard}");
        }
    })
    .await;
}

#[tokio::test]
async fn a_long_recording_shows_progress_holds_up_nothing_and_is_indexed() {
    scenario(async |s| {
        s.give_voice();
        s.spoken("The lighthouse keeper painted the boat green. Nobody in the village knew why he had done it.").await;
        s.ffmpeg("-i spoken.ogg -af apad=pad_dur=9 pause.wav");
        let long = s.ffmpeg("-stream_loop 12 -i pause.wav -ar 16000 talk.mp3");
        s.serve().await;
        s.owner.sends(DM, Draft { file: Some(("talk.mp3", "audio/mpeg", &long)), ..Draft::default() });
        s.discord.glimpse(DM, "Transcribing").await;
        // Transcription gives way to the other tests, so each step has a deadline of its own.
        let progress = || s.discord.written(DM).pop().map(|it| it.text).filter(|it| it.contains("Transcribing"));
        while let Some(shown) = progress() {
            eventually("further progress", async || progress().as_ref() != Some(&shown)).await;
        }
        assert_has(&s.discord.ends_with(DM, "talk.mp3").await.text, "> 🎙️ The lighthouse keeper");
        assert_has(&s.sources(&["lighthouse"]).await.concat(), "talk.mp3");
        s.run(&["index", "spoken.ogg"]).await.ok();
        assert_has(&s.sources(&["lighthouse"]).await.concat(), "spoken.ogg");
    })
    .await;
}

#[tokio::test]
async fn text_is_answered_while_a_transcription_hangs_and_its_crash_costs_one_clip() {
    scenario(async |s| {
        s.give_voice();
        let question = s.spoken(QUESTION).await;
        s.serve().await;
        s.transcript(&question).await;
        let signal = async |name| {
            let parent = s.server().worker().unwrap().to_string();
            s.start_other(&program("pkill"), &[name, "-P", &parent, "-f", "voice-worker"]).finish().await.ok();
        };
        signal("-STOP").await;
        s.owner.speaks(DM, &question);
        eventually("the turn to step aside", async || s.run(&["lounge", "--json"]).await.ok().contains("waiting"))
            .await;
        s.converse(&s.owner, DM, "Are you there?").await;
        signal("-KILL").await;
        assert_one_sentence(&s.discord.notice(DM).await.text, &["crashed"]);
        s.model.says("By the door.");
        s.owner.speaks(DM, &question);
        assert_has(&s.discord.reply(DM).await.text, "spare key");
    })
    .await;
}

#[tokio::test]
async fn an_action_that_may_have_been_misheard_is_read_back_first() {
    scenario(async |s| {
        s.give_voice();
        let clear = s.spoken("Please write the word apple into a new file.").await;
        let mumbled = s.ffmpeg(
            "-i spoken.ogg -i spoken.ogg -filter_complex [1]areverse,volume=0.9[b];[0][b]amix -c:a libopus m.ogg",
        );
        s.serve().await;
        let write = json!({ "path": "a.txt", "content": "apple" });
        s.model.calls("write_file", write.clone());
        s.owner.speaks(DM, &mumbled);
        let question = s.discord.question(DM, "Approve").await;
        assert_has(&question.text, "not sure that I heard");
        assert!(!s.workspace("a.txt").exists());
        s.model.says("Left alone.");
        s.owner.clicks(question.id, "Reject").await;
        s.discord.reply(DM).await;
        s.model.calls("write_file", write);
        s.model.says("There.");
        s.owner.speaks(DM, &clear);
        s.discord.reply(DM).await;
        assert!(s.workspace("a.txt").exists());
    })
    .await;
}

#[tokio::test]
async fn each_person_chooses_when_a_reply_is_also_a_voice_message() {
    scenario(async |s| {
        s.give_voice();
        let question = s.spoken(QUESTION).await;
        s.serve().await;
        s.owner.runs(DM, "me", &[("voice", "when-spoken-to")]).await;
        s.converse(&s.owner, DM, "Typed words get typed words").await;
        s.model.says("It hangs behind the kitchen door.");
        s.owner.speaks(DM, &question);
        s.discord.reply(DM).await;
        let spoken = s.discord.notice(DM).await;
        assert!(spoken.is_voice_message);
        assert_has(&s.transcript(&spoken.files[0].1).await, "behind the kitchen door");

        s.owner.runs(DM, "me", &[("voice", "always")]).await;
        s.discord.deny(BOT, GENERAL, permission::SEND_VOICE_MESSAGES);
        s.converse(&s.owner, GENERAL, "@matins hello").await;
        let attached = s.discord.notice(GENERAL).await;
        assert!(!attached.is_voice_message && attached.files[0].1.starts_with(b"OggS"));
    })
    .await;
}

#[tokio::test]
async fn a_speech_server_is_asked_sentence_by_sentence_and_its_failure_is_told() {
    scenario(async |s| {
        let site = Site::start().await;
        s.set_env("SPEECH_KEY", "speech-key-1234");
        s.add_settings(&format!(
            "[voice.server]\nurl = \"{}/v1\"\nmodel = \"tts\"\nvoice = \"alto\"\nkey_env = \"SPEECH_KEY\"",
            site.origin
        ));
        assert_one_sentence(&s.run(&["speak", "Hello."]).await.failed(), &["speech server", "404"]);
        site.file("/v1/audio/speech", "audio/wav", &s.ffmpeg("-f lavfi -i sine -ar 24000 -t 1 tone.wav"));
        assert!(s.spoken("Ask Dr. Lee first. Then `rm -rf` it.").await.starts_with(b"OggS"));
        let requests = site.requests();
        assert_eq!(requests.len(), 3);
        ["Bearer speech-key-1234", "\"Ask Dr. Lee first.\"", "alto"]
            .iter()
            .for_each(|part| assert_has(&requests[1], part));
        assert_has(&requests[2], "\"Then it.\"");
    })
    .await;
}

#[tokio::test]
async fn repeated_words_and_joined_recordings_lose_nothing() {
    scenario(async |s| {
        s.give_voice();
        let first = s.spoken("Turn off the kitchen light. Turn off the kitchen light. Turn off the kitchen light. Then lock the door.").await;
        assert_has(&s.transcript(&first).await, "lock the door");
        let second = s.ffmpeg("-i spoken.ogg -serial_offset 5 -ss 0 -t 2 -c:a libopus second.ogg");
        assert_has(&s.transcript(&[second, first.clone()].concat()).await, "lock the door");
        s.write("cut.ogg", &first[..first.len() * 6 / 10]);
        assert_has(&s.run(&["transcribe", "cut.ogg"]).await.stderr, "damaged");
    })
    .await;
}
