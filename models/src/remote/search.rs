//! The providers' own web search. It is a call of its own, so that the query passes the gate and nothing else goes with
//! it.

use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::diagnosis::{Cause, Diagnosis};
use super::server::Server;
use crate::provider::{Call, Failure, Usage};
use crate::{Message, Reply, WebHit};

const INSTRUCTIONS: &str =
    "Search the web once for the user's text, and report briefly what the results say, citing them.";
const MOST_OUTPUT: u64 = 4096;

pub(super) async fn anthropic(server: &Server, model: &str, call: Call<'_>) -> Result<Reply, Failure> {
    let body = json!({
        "model": model, "max_tokens": most_output(&call), "system": INSTRUCTIONS,
        "messages": [{ "role": "user", "content": query(&call) }],
        "tools": [{ "type": "web_search_20250305", "name": "web_search", "max_uses": 1 }],
    });
    let request = matins_host::http().post(format!("{}/v1/messages", server.base().trim_end_matches("/v1")));
    let request = request.header("x-api-key", server.key()).header("anthropic-version", "2023-06-01");
    let answer = send(request.json(&body), server, model, call).await?;
    let citations = || items(&answer["content"]).flat_map(|block| items(&block["citations"]));
    let results = items(&answer["content"]).filter(|block| block["type"] == "web_search_tool_result");
    Ok(reply(results.flat_map(|block| items(&block["content"])).map(|result| {
        let cited = citations().filter(|citation| citation["url"] == result["url"]);
        hit(result, &cited.filter_map(|citation| citation["cited_text"].as_str()).collect::<Vec<_>>().join(" "))
    })))
}

pub(super) async fn openai(server: &Server, model: &str, call: Call<'_>) -> Result<Reply, Failure> {
    let body = json!({
        "model": model, "max_output_tokens": most_output(&call), "instructions": INSTRUCTIONS, "input": query(&call),
        "tools": [{ "type": "web_search" }], "max_tool_calls": 1, "store": false,
    });
    let request =
        matins_host::http().post(format!("{}/responses", super::openai::versioned(server.base(), server.url.path())));
    let answer = send(request.bearer_auth(server.key()).json(&body), server, model, call).await?;
    let texts = items(&answer["output"]).flat_map(|item| items(&item["content"]));
    // A citation's span holds only its link, so each gets the words since the one before.
    Ok(reply(texts.flat_map(|part| {
        let mut from = 0;
        items(&part["annotations"]).filter(|note| note["type"] == "url_citation").map(move |note| {
            let [start, end] = ["start_index", "end_index"].map(|key| note[key].as_u64().unwrap_or_default() as usize);
            let words =
                part["text"].as_str().unwrap_or_default().chars().take(start).skip(std::mem::replace(&mut from, end));
            hit(note, &words.collect::<String>())
        })
    })))
}

async fn send(request: RequestBuilder, server: &Server, model: &str, call: Call<'_>) -> Result<Value, Failure> {
    let fail = |cause: Cause| Diagnosis::from(cause).failure(server, model);
    let response = request.timeout(server.idle).send().await.map_err(|_| fail(Cause::Unreachable))?;
    let (status, headers) = (response.status(), response.headers().clone());
    let body = response.text().await.map_err(|_| fail(Cause::Cut))?;
    if !status.is_success() {
        return Err(Diagnosis::of_response(status.as_u16(), &headers, &body, call.offer).failure(server, model));
    }
    let answer: Value = serde_json::from_str(&body).map_err(|_| fail(Cause::WrongAddress))?;
    let [input, output] =
        ["input_tokens", "output_tokens"].map(|key| answer["usage"][key].as_u64().unwrap_or_default());
    *call.usage = Usage { input, output, ..Usage::default() };
    Ok(answer)
}

fn query<'a>(call: &Call<'a>) -> &'a str {
    if let [Message::User { text, .. }] = &call.offer.request.messages[..] { text } else { "" }
}

fn most_output(call: &Call<'_>) -> u64 {
    call.offer.most_output.unwrap_or(u64::MAX).min(MOST_OUTPUT)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn hit(source: &Value, text: &str) -> WebHit {
    let [title, url] = ["title", "url"].map(|key| source[key].as_str().unwrap_or_default().to_owned());
    WebHit { title, url, text: text.trim().to_owned() }
}

fn reply(hits: impl Iterator<Item = WebHit>) -> Reply {
    Reply { text: json!(hits.collect::<Vec<_>>()).to_string(), ..Reply::default() }
}
