//! Measures the built binary, as users reach it. The arguments choose sections; with none, all run.

mod measure;
mod replies;

#[tokio::main]
async fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let wanted = |section: &str| chosen.is_empty() || chosen.iter().any(|name| name == section);
    if wanted("replies") {
        replies::run().await;
    }
}
