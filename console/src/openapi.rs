//! The API's description, from the same tables that its routes obey.

use serde_json::{Value, json};

use crate::offered;
use crate::pages::PAGES;

fn content(schema: &Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}

fn responses(meaning: &str) -> Value {
    let error = content(&json!({ "type": "object", "properties": { "error": { "type": "string" } } }));
    json!({
        "200": { "description": meaning, "content": content(&json!({ "type": "object" })) },
        "400": { "description": "It could not be done", "content": error },
        "401": { "description": "No valid token", "content": error },
    })
}

fn post(content: &Value, meaning: &str) -> Value {
    json!({ "post": { "requestBody": { "required": true, "content": content }, "responses": responses(meaning) } })
}

fn parameter(name: &str) -> Value {
    let kind = if ["id", "page"].contains(&name) { "integer" } else { "string" };
    json!({ "name": name, "in": "query", "schema": { "type": kind } })
}

pub(crate) fn description() -> Value {
    let question = json!({ "type": "object", "required": ["text"], "properties": { "text": { "type": "string" } } });
    let mut commands = content(&json!({ "type": ["object", "string"] }));
    commands["application/json"]["examples"] =
        offered::examples().into_iter().map(|(name, value)| (name, json!({ "value": value }))).collect();
    let health = json!({ "200": { "description": "It is serving" }, "503": { "description": "Its database fails" } });
    let mut paths = json!({
        "/health": { "get": { "security": [], "responses": health } },
        "/metrics": { "get": { "responses": { "200": { "description": "Prometheus text, for the owner" } } } },
        "/api/ask": post(&content(&question), "The reply's text, sources and notes, or the question that it waits for"),
        "/api/commands": post(&commands, "Its data, the questions that it raised and any failure"),
    });
    for page in &PAGES {
        paths[format!("/api/{}", page.name)] = json!({ "get": {
            "summary": (page.title)(),
            "parameters": Vec::from_iter(page.parameters.iter().copied().map(parameter)),
            "responses": responses("What the page of that name shows"),
        } });
    }
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Matins", "version": env!("CARGO_PKG_VERSION") },
        "paths": paths,
        "security": [{ "token": [] }],
        "components": { "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } } },
    })
}
