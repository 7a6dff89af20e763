//! Measures the built binary, as users reach it. The arguments choose sections; with none, all run.

mod advice;
mod agenda;
mod data;
mod dev;
mod faces;
mod facts;
mod features;
mod heavy;
mod load;
mod load_soak;
mod load_traffic;
mod measure;
mod night;
mod quality;
mod replies;
mod scale;
mod surroundings;
mod tools;
mod upkeep;
mod voice;

use futures::future::LocalBoxFuture;

#[tokio::main]
async fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let wanted = |section: &str| chosen.is_empty() || chosen.iter().any(|name| name == section);
    let sections: [(&str, LocalBoxFuture<'_, ()>); _] = [
        ("replies", Box::pin(replies::run())),
        ("chat", Box::pin(quality::chat())),
        ("scifact", Box::pin(quality::scifact())),
        ("languages", Box::pin(quality::languages())),
        ("hops", Box::pin(quality::hops())),
        ("scale", Box::pin(scale::run())),
        ("facts", Box::pin(facts::run())),
        ("tools", Box::pin(tools::run())),
        ("night", Box::pin(night::run())),
        ("advice", Box::pin(advice::run())),
        ("dev", Box::pin(dev::run())),
        ("speech", Box::pin(voice::transcription())),
        ("live", Box::pin(voice::live())),
        ("agenda", Box::pin(agenda::run())),
        ("empty", Box::pin(faces::empty())),
        ("heavy", Box::pin(faces::heavy())),
        ("load", Box::pin(load::run())),
        ("soak", Box::pin(load_soak::run())),
        ("watch", Box::pin(upkeep::watch())),
        ("disk", Box::pin(upkeep::disk())),
    ];
    for name in &chosen {
        assert!(sections.iter().any(|(known, _)| known == name), "there is no section {name}");
    }
    for (name, section) in sections {
        if wanted(name) {
            section.await;
        }
    }
}
